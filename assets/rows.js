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
  };

  // The box on the map, as JSON: the keys of its axes, and its two ends on each.
  window.dash_clientside.map = {
    box([selection], _, before) {
      const { no_update: same, callback_context: { triggered_id: cause, inputs_list: [, view] } } = window.dash_clientside;
      if (cause?.option === "whole") return same;
      if (cause?.option || !selection?.range) return before ? "" : same;
      const keys = ["x", "y"].map((side) => view.find(({ id }) => id.option === side)?.value ?? null);
      const ends = ["x", "y"].map((side) => selection.range[side].toSorted((a, b) => a - b));
      // A redrawn map reports its box again, rounded to whole pixels.
      const isNear = (old, side) => old.every((at, end) => Math.abs(at - ends[side][end]) <= (old[1] - old[0]) / 50);
      return before && JSON.parse(before)[1].every(isNear) ? same : JSON.stringify([keys, ends]);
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
