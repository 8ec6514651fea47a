site_name: misreport
strict: true
theme: readthedocs
hooks: [docs/hooks.py]
exclude_docs: "*.py"
validation: { anchors: warn, omitted_files: warn }
nav:
  - index.md
  - Tutorial:
      - "From a bundled scenario to your own data": tutorial.md
  - How-to guides:
      - "Are my branches shading their reports?": lending.md
      - "Which rule should I adopt?": remedies.md
      - "Can I trust my crowd?": crowds.md
      - "Try my own game": signaling.md
      - "Train my own agent": environments.md
      - "What if a setting changes?": sweeps.md
      - "Add a policy or a mechanism": extending.md
      - "Add a kind of game": own-game.md
  - Discussion:
      - "Theory": theory.md
      - "The paper's experiment": paper.md
      - "Performance": performance.md
      - "Architecture": architecture.md
  - Reference:
      - "Commands": commands.md
      - "Scenarios": scenarios.md
      - "Policies": policies.md
      - "Files": files.md
      - "Reports": reports.md
      - "Python": python.md
