site_name: misreport
strict: true
theme: { name: readthedocs, highlightjs: false }  # highlighting would need the network
extra_css: [style.css]
hooks: [docs/hooks.py]
exclude_docs: "*.py"
validation: { anchors: warn, omitted_files: warn }
nav:
  - index.md
  - Tutorial:
      - "A first study": tutorial.md
  - How-to guides: [lending.md, crowds.md, steering.md, leaderboards.md, protection.md, teaching.md, own-game.md, own-agent.md]
  - Discussion: [theory.md, methods.md, paper.md, performance.md, architecture.md]
  - Reference: [commands.md, results.md, scenarios.md, policies.md, files.md, python.md]
