// Copy buttons, and a cue beside whatever is too wide for the screen.
(() => {
  for (const button of document.querySelectorAll("button[data-copies]")) {
    const text = document.getElementById(button.dataset.copies);
    button.hidden = false;
    button.addEventListener("click", async () => {
      getSelection().selectAllChildren(text);
      const copied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
      button.textContent = copied ? "Copied" : "Selected";
    });
  }

  const overflows = (box) => box.scrollWidth > box.clientWidth + 1;
  function fit() {
    for (const box of document.querySelectorAll(".wide")) {
      box.classList.remove("broad");
      box.classList.toggle("broad", overflows(box) && !!box.querySelector("table"));
      box.previousElementSibling.hidden = !overflows(box) && !box.previousElementSibling.querySelector(":checked");
    }
  }
  addEventListener("resize", fit);
  fit();
})();
