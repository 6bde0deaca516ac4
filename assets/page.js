// The page's exchange with the server. Edits go one request at a time, so they apply in the order made.
// Each answer is the whole page, of which only the differences reach Dash: whatever the user is typing in,
// has zoomed, scrolled or unfolded is the same element afterwards.
(() => {
  "use strict";
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const STOPPED = "The dashboard has stopped, so this was not saved; start it again, then reload the page.";
  const TEXT = "textarea, input:not([type=checkbox], [type=radio], [type=file])";

  // Options and unfinished downloads outlast a reload.
  const kept = { options: {}, downloads: {}, ...JSON.parse(sessionStorage.getItem("tab")) };
  const tab = `${Math.random()}`;
  // The server's addresses leave out the path under which a proxy may serve it.
  const base = new URL(document.baseURI).pathname.slice(0, -1);
  const here = () => location.pathname.slice(base.length);
  const analysisOf = (address) => address.split("/")[2] ?? "";
  let [uses, turn] = [[], 0];
  let [tree, revision, isPending, wantsAnew, request] = [null, null, false, false, null];
  let [typing, isMessageSeen] = [null, false];

  const same = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);
  const isNode = (value) => Boolean(value?.props);
  const isAlike = (a, b) => isNode(a) && isNode(b) && a.type === b.type && same(a.props.id, b.props.id);
  const isTypedIn = ({ id }) => typing?.isConnected && window.dash_component_api.stringifyId(id) === typing.id;

  // `live` with the changes from `before` to `after`. Dash does not render again what is the same object.
  function merged(live, before, after) {
    if ([live, before, after].every(Array.isArray)) {
      const items = after.map((item, i) => merged(live[i], before[i], item));
      return items.length === live.length && items.every((item, i) => item === live[i]) ? live : items;
    }
    if (!isAlike(before, after) || !isAlike(live, after)) return same(before, after) ? live : structuredClone(after);
    if (after.props.className === "contents pending" && before.props.children[0]) {
      // The old content stays, with its controls, while the new is worked out.
      const [content, placeholder] = [live.props.children[0], after.props.children[1]];
      after.props = { ...before.props, className: "contents stale", children: [before.props.children[0], placeholder] };
      return { ...live, props: { ...after.props, children: [content, structuredClone(placeholder)] } };
    }
    const props = { ...live.props };
    for (const name of new Set([...Object.keys(before.props), ...Object.keys(after.props)])) {
      const wanted = after.props[name];
      if (name === "children") props.children = merged(props.children, before.props.children, wanted);
      // A control shows the stored value, also when its edit was refused and so changed nothing.
      else if (name === "value") props.value = isTypedIn(props) || same(props.value, wanted) ? props.value : wanted;
      else if (name === "open") props.open ||= wanted;
      else if (!same(before.props[name], wanted)) props[name] = structuredClone(wanted);
    }
    return Object.keys(props).every((name) => props[name] === live.props[name]) ? live : { ...live, props };
  }

  function show(answer) {
    const live = window.dash_component_api.getLayout("root").props.children;
    const children = merged(live, tree, answer.tree);
    tree = answer.tree;
    if (children !== live) setProps("root", { children });
    document.title = answer.title;
  }

  function say(id, text) {
    if (text && id === "message") isMessageSeen = false;
    if (text || document.getElementById(id)) setProps(id, { children: text, is_open: Boolean(text) });
  }
  for (const kind of ["pointerdown", "keydown", "popstate"]) addEventListener(kind, () => { isMessageSeen = true; }, true);

  function receive(answer, asked) {
    kept.downloads = answer.downloads;
    Object.assign((kept.options[analysisOf(asked.address)] ??= {}), answer.options);
    if (answer.tray.length || document.querySelector("#tray > *")) setProps("tray", { children: answer.tray });
    for (const { name, address } of answer.files) {
      Object.assign(document.createElement("a"), { href: base + address, download: name }).click();
      say("done", ["Downloaded ", { namespace: "dash_html_components", type: "A", props: { href: base + address, download: name, children: name } }]);
    }
    // One click can end an edit and make another; the first one's refusal must still be read.
    if (answer.problem || (asked.uses.length && isMessageSeen)) say("message", answer.problem);
    if (answer.done) say("done", answer.done);
    if (answer.address) page.go(answer.address);
    isPending = Boolean(answer.pending);
    if (!answer.tree) return;
    revision = answer.revision;
    // Drawing it now would take back, for a moment, the edits that are still to be sent.
    if (uses.length || wantsAnew) wantsAnew = true;
    else show(answer);
  }

  async function ask() {
    if (request) return request.isIdle && request.abort();
    const options = kept.options[analysisOf(here())];
    const asked = { tab, turn: ++turn, address: here(), anew: wantsAnew, pending: isPending, revision, uses, options, downloads: kept.downloads };
    request = Object.assign(new AbortController(), { isIdle: !wantsAnew && !uses.length });
    const { signal, isIdle } = request;
    [uses, wantsAnew] = [[], false];
    document.getElementById("root").toggleAttribute("data-waiting", !isIdle);
    let wantsMore = false;
    try {
      const headers = { "Content-Type": "application/json" };
      const response = await fetch("page", { method: "POST", headers, body: JSON.stringify(asked), signal });
      if (!response.ok) throw new Error(response.statusText);
      receive(await response.json(), asked);
      wantsMore = isPending || Object.keys(kept.downloads).length;
    } catch (error) {
      if (signal.aborted) wantsMore = true;
      else if (!isLeaving && (!isIdle || isPending)) say("message", STOPPED);
    }
    sessionStorage.setItem("tab", JSON.stringify(kept));
    request = null;
    if (wantsMore || wantsAnew || uses.length) ask();
    else document.getElementById("root").removeAttribute("data-waiting");
  }

  const page = {
    complain: (text) => say("message", text),
    tell: (text) => say("done", text),
    redraw() {
      wantsAnew = true;
      ask();
    },
    go: (address) => (address === here() ? page.redraw() : setProps("url", { href: base + address })),
    visit() {
      // The very click that leaves a view may have ended an edit, whose refusal must still be read.
      if (isMessageSeen) say("message", null);
      if (typing) commit(typing);
      page.redraw();
    },
    chosen: (name) => kept.options[analysisOf(here())]?.[name],
    choose(name, value) {
      (kept.options[analysisOf(here())] ??= {})[name] = value;
      page.redraw();
    },
    use(key, element) {
      const { analysis } = document.querySelector("main").dataset;
      uses.push({ key, analysis, fit: element?.closest("[data-fit]")?.dataset.fit ?? "" });
      ask();
    },
    point(click, key) {
      if (click) page.use({ do: key.do, k: click.points[0].x });
      // Otherwise Dash would not report the same point twice.
      return null;
    },
  };
  window.dash_clientside = { ...window.dash_clientside, page };

  const keyOf = ({ id }) => (id?.startsWith("{") ? JSON.parse(id) : {});
  let [valueOnFocus, searchTimer, isLeaving] = ["", 0, false];

  function commit(control) {
    if (control.matches(TEXT)) {
      if (typing !== control) return;
      [typing, valueOnFocus] = [null, control.value];
    }
    const [key, value] = [keyOf(control), control.type === "checkbox" ? control.checked : control.value];
    if (key.option) page.choose(key.option, value);
    else if (key.do) page.use({ ...key, value }, control);
  }

  document.addEventListener("change", ({ target }) => commit(target));
  document.addEventListener("focusin", ({ target }) => { valueOnFocus = target.value; });
  document.addEventListener("focusout", ({ target }) => target === typing && commit(target));
  document.addEventListener("input", ({ target }) => {
    if (!target.matches(TEXT) || !target.id.startsWith("{")) return;
    typing = target;
    clearTimeout(searchTimer);
    if (keyOf(target).option) searchTimer = setTimeout(() => commit(target), 300);
  });
  document.addEventListener("click", ({ target, detail }) => {
    const button = target.closest("[data-do]");
    if (!button || (detail > 1 && !button.closest(".repeating"))) return;
    const key = JSON.parse(button.dataset.do);
    if (key.option) page.choose(key.option, key.value);
    else page.use(key, button);
  });
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (event.isComposing) return;
    if (!target.matches(TEXT)) {
      // By its place where the layout has no Latin letters.
      const letter = /^[a-z]$/i.test(key) ? key.toLowerCase() : event.code.replace("Key", "").toLowerCase();
      if (!(event.ctrlKey || event.metaKey) || event.altKey || !["z", "y"].includes(letter)) return;
      event.preventDefault();
      document.querySelectorAll(".history button")[letter === "y" || event.shiftKey ? 1 : 0]?.click();
    } else if (key === "Enter" && target.matches("input, .name textarea")) {
      if (target.matches("textarea")) event.preventDefault();
      commit(target);
    } else if (key === "Escape" && target === typing && keyOf(target).do) {
      typing = null;
      setProps(keyOf(target), { value: valueOnFocus });
    }
  });

  // Another tab may have made edits meanwhile.
  addEventListener("focus", () => tree && !request && ask());
  addEventListener("beforeunload", (event) => {
    if (uses.length || (typing?.isConnected && keyOf(typing).do)) event.preventDefault();
    isLeaving = true;
    setTimeout(() => { isLeaving = false; }, 2000);
  });
})();
