// Draws the Replay of views/replay.py. Users' text goes in only as textContent.
(() => {
  const byId = (id) => document.getElementById(id);
  const replay = JSON.parse(byId("replay-data").textContent);
  const side = Number(byId("replay-data").dataset.side);
  const slider = byId("slider");
  const play = byId("play");
  const WIDTH = 400, STEP_MILLISECONDS = 300;
  const HEIGHT = Math.max(290, 50 + 16 * replay.y.ticks.length);
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `13px ${getComputedStyle(document.body).fontFamily}`;
  const longest = Math.max(0, ...replay.y.ticks.map(([, text]) => ruler.measureText(text).width));
  const left = 10 + longest + (replay.y.label ? 16 : 0);
  const bottom = HEIGHT - (replay.x.label ? 36 : 4);
  const across = (x) => left + (x / side) * (WIDTH - left - 10);
  const up = (y) => bottom - (y / side) * (bottom - 4);

  function add(parent, tag, text = "") {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text;
    return element;
  }

  function draw(parent, tag, attributes, text = "") {
    const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    shape.textContent = text;
    return shape;
  }

  function line(parent, [x1, y1, x2, y2], stroke, width = 1) {
    const ends = { x1: across(x1), y1: up(y1), x2: across(x2), y2: up(y2) };
    draw(parent, "line", { ...ends, stroke, "stroke-width": width });
  }

  function drawAxes(svg) {
    const centred = { "text-anchor": "middle" };
    for (const [x, text] of replay.x.ticks) {
      line(svg, [x, 0, x, side], "#eee");
      draw(svg, "text", { x: across(x), y: bottom + 14, ...centred }, text);
    }
    for (const [y, text] of replay.y.ticks) {
      line(svg, [0, y, side, y], "#eee");
      draw(svg, "text", { x: left - 5, y: up(y) + 4, "text-anchor": "end" }, text);
    }
    draw(svg, "text", { x: across(side / 2), y: HEIGHT - 5, ...centred }, replay.x.label);
    const transform = `translate(12 ${up(side / 2)}) rotate(-90)`;
    draw(svg, "text", { transform, ...centred }, replay.y.label);
  }

  const views = replay.stages.map((stage) => {
    const box = add(byId("stages"), "div");
    if (stage.name) add(box, "h3", stage.name);
    const caption = add(box, "p");
    caption.className = "quiet";
    const about = { role: "img", "aria-label": `The agents ${stage.name}` };
    const svg = draw(box, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, ...about });
    drawAxes(svg);
    for (const ends of stage.lines) line(svg, ends, "#c4c4c4", 0.8);
    const agents = draw(svg, "g", {});
    for (const [y, name] of replay.y.rows) {
      const height = (0.9 * bottom) / replay.y.rows.length;
      const band = draw(svg, "rect", { y: up(y) - height / 2, width: WIDTH, height, class: "row" });
      draw(band, "title", {}, name);
    }
    return { stage, caption, agents };
  });

  function show() {
    const step = Number(slider.value);
    byId("round").textContent = `Round ${replay.rounds[step].toLocaleString("en")}`;
    slider.setAttribute("aria-valuetext", byId("round").textContent);
    for (const { stage, caption, agents } of views) {
      const frame = stage.frames[step] ?? { caption: "not recorded", marks: [] };
      const roomy = frame.marks.length <= (replay.ring ? 30 : 80);
      const r = roomy ? 5 : replay.ring ? 2.8 : 4;
      caption.textContent = frame.caption;
      agents.replaceChildren();
      for (const [x, y, code, ...ring] of frame.marks) {
        const fill = replay.palette[code][1];
        if (replay.joined) line(agents, [x, y, ...ring], fill, roomy ? 2 : 1);
        draw(agents, "circle", { cx: across(x), cy: up(y), r, fill });
        const outline = { r, fill: "none", stroke: "#222", "stroke-width": roomy ? 1 : 0.5 };
        if (ring.length) draw(agents, "circle", { cx: across(ring[0]), cy: up(ring[1]), ...outline });
      }
    }
  }

  let timer = null;
  function setPlaying(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(advance, STEP_MILLISECONDS) : null;
    play.textContent = playing ? "Pause" : "Play";
  }

  function advance() {
    slider.value = (Number(slider.value) + 1) % replay.rounds.length;
    show();
    if (slider.value === slider.max) setPlaying(false);
  }

  play.addEventListener("click", () => setPlaying(timer === null));
  slider.addEventListener("input", () => {
    setPlaying(false);
    show();
  });
  // Going back to the page restores the slider after this script has run.
  addEventListener("pageshow", () => setTimeout(show));
  show();
})();
