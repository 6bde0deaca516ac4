// What Dash cannot do from Python: the theme, streamed uploads and the clipboard.
(() => {
  "use strict";
  const page = () => window.dash_clientside.page;
  const complain = (text) => page().complain(text);

  function applyTheme() {
    const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const theme = localStorage.getItem("theme") || (isDark ? "dark" : "light");
    document.documentElement.dataset.bsTheme = theme;
    document.body.dataset.agThemeMode = theme;
  }
  applyTheme();

  const chooser = document.getElementById("file");
  const banner = document.getElementById("uploading");

  function upload(file, to) {
    if (!file) return;
    if (file.size > Number(chooser.dataset.limit)) return complain(chooser.dataset.tooLarge);
    const request = new XMLHttpRequest();
    request.open("POST", `.${to}?name=${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    banner.textContent = `Loading ${file.name}…`;
    banner.hidden = false;
    request.upload.onprogress = ({ loaded, total }) => {
      banner.textContent = `Loading ${file.name}… ${Math.round((100 * loaded) / (total || 1))}%`;
    };
    request.onloadend = () => {
      banner.hidden = true;
      const answer = request.response || {};
      if (!answer.address) {
        return complain(answer.error || `${file.name} did not arrive; check that the dashboard is running and has disk space, and try again.`);
      }
      complain(null);
      if (answer.done) page().tell(answer.done);
      // The drop zone may be far below the new file's finding.
      scrollTo({ top: 0, behavior: "instant" });
      page().go(answer.address);
    };
    request.send(file);
  }

  chooser.addEventListener("change", () => {
    upload(chooser.files[0], chooser.dataset.to || "/upload");
    chooser.value = "";
  });
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    const [file] = event.dataTransfer.files;
    const takers = file.name.endsWith(".json") ? "[data-upload$=settings], [data-upload$=new-rows]" : ".drop-zone";
    const zone = event.target.closest("[data-upload]") || document.querySelector(takers);
    upload(file, zone?.dataset.upload || "/upload");
  });

  document.addEventListener("click", ({ target }) => {
    const { dataset } = target.closest("button") || {};
    if (!dataset) return;
    if ("upload" in dataset) {
      chooser.dataset.to = dataset.upload;
      chooser.click();
    } else if ("themeSwitch" in dataset) {
      localStorage.setItem("theme", document.documentElement.dataset.bsTheme === "dark" ? "light" : "dark");
      applyTheme();
    } else if ("copy" in dataset) {
      const code = target.closest(".code").querySelector("pre");
      getSelection().selectAllChildren(code);
      navigator.clipboard?.writeText(code.textContent).then(() => target.closest("button").classList.add("done"));
    }
  });

  // Plotly rejects the promise of an animation that is paused, with no reason.
  addEventListener("unhandledrejection", (event) => { if (event.reason === undefined) event.preventDefault(); });
})();
