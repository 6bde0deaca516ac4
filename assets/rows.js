// The grid of rows, and the box on the map that selects them.
(() => {
  "use strict";
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);

  const sources = new WeakMap();
  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.grid = {
    async reload(source, id) {
      const api = await window.dash_ag_grid.getApiAsync(id).catch(() => null);
      if (api && !api.isDestroyed()) {
        const [before, now] = [sources.get(api), JSON.stringify(source)];
        sources.set(api, now);
        if (before && before !== now) api.purgeInfiniteCache();
      }
      return window.dash_clientside.no_update;
    },
    async clear(clicks, id) {
      if (clicks) (await window.dash_ag_grid.getApiAsync(id)).setFilterModel(null);
    },
  };

  // The selection, as JSON: the keys of the map's axes, and the outlines that Plotly highlights by.
  // Its events will not do, since they give only the last box, and that rounded to whole pixels.
  window.dash_clientside.map = {
    box(_selected, _moved, _view, before) {
      const { no_update: same, callback_context: { triggered_id: cause, inputs_list: [, , view] } } = window.dash_clientside;
      if (cause?.option === "whole") return same;
      if (cause?.option) return before ? "" : same;
      const layout = document.querySelector("[id^='{\"map\"'] .js-plotly-plot")?.layout;
      if (!layout) return same;
      const keys = ["x", "y"].map((side) => view.find(({ id }) => id.option === side)?.value ?? null);
      const outlines = (layout.selections ?? []).map(({ path, x0, x1, y0, y1 }) => (path ? { path } : { x0, x1, y0, y1 }));
      const now = outlines.length ? JSON.stringify([keys, outlines]) : "";
      return now === (before ?? "") ? same : now;
    },
  };

  // Plotly takes a double click inside a redrawn box for an edit of that box, so it is cleared here.
  document.addEventListener("mousedown", ({ target, detail }) => {
    const box = document.querySelector("input[id*='\"box\"']");
    if (detail !== 2 || !box?.value || !target.closest(".js-plotly-plot")) return;
    const clear = () => {
      setProps(JSON.parse(box.id), { value: "" });
      setProps("redraw-panels", { data: Date.now() });
    };
    addEventListener("mouseup", () => setTimeout(clear, 50), { once: true, capture: true });
  }, true);
})();
