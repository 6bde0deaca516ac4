// What Dash cannot do from Python: the theme, streamed uploads, downloads, and keeping the user's
// place (focus, typing, open folds) when a part of the page is drawn again.
(() => {
  "use strict";
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const complain = (text) => setProps("message", { children: text, is_open: true });

  function applyTheme() {
    const isDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const theme = localStorage.getItem("theme") || (isDark ? "dark" : "light");
    document.documentElement.dataset.bsTheme = theme;
    document.body.dataset.agThemeMode = theme;
  }
  applyTheme();

  // Dash drops a failed request in silence, which would make a lost edit look saved.
  const send = window.fetch;
  window.fetch = (...request) => send(...request).catch((error) => {
    if (!isLeaving) complain("The dashboard has stopped, so this was not saved; start it again, then reload the page.");
    throw error;
  });
  let isLeaving = false;
  addEventListener("beforeunload", () => { isLeaving = true; setTimeout(() => { isLeaving = false; }, 2000); });

  const chooser = document.getElementById("file");
  const banner = document.getElementById("uploading");

  function upload(file, to) {
    if (!file) return;
    if (file.size > Number(chooser.dataset.limit)) return complain(chooser.dataset.tooLarge);
    const request = new XMLHttpRequest();
    request.open("POST", `${to}?name=${encodeURIComponent(file.name)}`);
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
      setProps("message", { is_open: false });
      if (answer.done) setProps("done", { children: answer.done, is_open: true });
      if (answer.address === location.pathname) setProps("redraw-page", { data: Date.now() });
      else setProps("url", { href: answer.address });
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
    const takers = file.name.endsWith(".json") ? "[data-upload$=settings]" : ".drop-zone";
    const zone = event.target.closest("[data-upload]") || document.querySelector(takers);
    upload(file, zone?.dataset.upload || "/upload");
  });

  const tab = Math.random();
  let [stepped, steps] = [null, 0];
  // Anything else that the user does may change k by other means.
  for (const kind of ["pointerdown", "keydown"]) {
    document.addEventListener(kind, ({ target }) => { if (!target.closest?.(".stepper")) stepped = null; }, true);
  }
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
    } else if (target.closest(".stepper")) {
      // The new k shows at once, however long its fit takes.
      const text = target.closest(".stepper").querySelector("span").firstChild;
      // Between clicks, a redraw may bring back an earlier k.
      const from = stepped?.path === location.pathname ? stepped.k : Number(text.nodeValue.match(/\d+/));
      const k = Math.min(100, Math.max(2, from + (target.closest("#more") ? 1 : -1)));
      stepped = { k, path: location.pathname };
      text.nodeValue = `k = ${k}`;
      setProps(JSON.parse(document.querySelector("#wanted-k input").id), { value: `${k} ${tab} ${++steps}` });
    }
  });

  const folds = new Map();
  const fetched = new Set();
  let focused = null;
  let focusedValue = "";
  let typing = null;
  document.addEventListener("input", ({ target }) => { typing = target.select ? target : null; });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && event.target.matches(".name textarea")) {
      event.target.select();
      document.execCommand("insertText", false, focusedValue);
      typing = null;
    }
    if (event.key !== "Enter" || event.isComposing) return;
    typing = null;
    if (event.target.matches(".name textarea")) {
      event.preventDefault();
      event.target.blur();
      event.target.focus();
    }
  });
  document.addEventListener("toggle", ({ target }) => {
    if (target.dataset.fold && target.isConnected) folds.set(location.pathname + target.dataset.fold, target.open);
  }, true);
  document.addEventListener("focusin", ({ target }) => { [focused, focusedValue] = [target, target.value]; });
  // A name or a note is saved when it is left, which a reload would skip.
  addEventListener("beforeunload", (event) => {
    if (typing === document.activeElement && typing.matches("textarea")) event.preventDefault();
  });
  document.addEventListener("pointerdown", () => { focused = null; });

  // Plotly rejects the promise of an animation that is paused, with no reason.
  addEventListener("unhandledrejection", (event) => { if (event.reason === undefined) event.preventDefault(); });

  const sameButton = ({ ariaLabel }) => [...document.querySelectorAll("button")].find((b) => ariaLabel && b.ariaLabel === ariaLabel);

  new MutationObserver(() => {
    const name = document.querySelector("a.dataset span")?.textContent;
    document.title = name ? `${name} · Segmentation` : "Segmentation";
    for (const fold of document.querySelectorAll("[data-fold]:not([data-seen])")) {
      fold.dataset.seen = "";
      fold.open = folds.get(location.pathname + fold.dataset.fold) ?? fold.open;
    }
    if (focused?.id && !focused.isConnected && document.activeElement === document.body) {
      const [old, twin] = [focused, document.getElementById(focused.id) || sameButton(focused)];
      const wasTyping = typing === old;
      twin?.focus({ preventScroll: true });
      if (twin && wasTyping && twin.value !== old.value) {
        twin.select();
        document.execCommand("insertText", false, old.value);
      }
    }
    for (const link of document.querySelectorAll("[data-fetch]")) {
      if (!fetched.has(link.dataset.fetch) && fetched.add(link.dataset.fetch)) link.click();
    }
  }).observe(document.body, { childList: true, subtree: true });
})();
