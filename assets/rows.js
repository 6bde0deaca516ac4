// The grid of rows, and the box on the map that selects them.
(() => {
  "use strict";
  const page = () => window.dash_clientside.page;

  // A grid that is drawn again stays mounted, with its sorting and scrolling, and only fetches its rows anew.
  function reload(api) {
    if (api.isDestroyed()) return;
    // Refreshing leaves no gap, but works down from the first block, which is slow for one far below.
    if (api.getFirstDisplayedRowIndex() < api.getGridOption("cacheBlockSize")) api.refreshInfiniteCache();
    else api.purgeInfiniteCache();
  }
  new MutationObserver((changes) => {
    for (const { target } of changes) window.dash_ag_grid.getApiAsync({ grid: target.dataset.grid }).then(reload, () => null);
  }).observe(document.body, { subtree: true, attributeFilter: ["data-rows"] });

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.grid = {
    async clear(clicks, id) {
      if (clicks) (await window.dash_ag_grid.getApiAsync(id)).setFilterModel(null);
    },
  };

  // The selection: the keys of the map's axes, and the outlines that Plotly highlights by.
  // Its events will not do, since they give only the last box, and that rounded to whole pixels.
  const map = () => document.querySelector("[id^='{\"map\"'] .js-plotly-plot");
  function select(outlines) {
    const [before, { axes }] = [page().chosen("selection"), map().layout.meta];
    const isSameMap = JSON.stringify(before?.axes) === JSON.stringify(axes);
    if (JSON.stringify(isSameMap ? before.outlines : []) !== JSON.stringify(outlines)) page().choose("selection", { axes, outlines });
  }
  window.dash_clientside.map = {
    box() {
      const layout = map()?.layout;
      if (layout?.meta) select((layout.selections ?? []).map(({ path, x0, x1, y0, y1 }) => (path ? { path } : { x0, x1, y0, y1 })));
    },
  };

  // Plotly takes a double click inside a redrawn box for an edit of that box, so it is cleared here.
  document.addEventListener("mousedown", ({ target, detail }) => {
    if (detail !== 2 || !map()?.contains(target)) return;
    addEventListener("mouseup", () => setTimeout(() => select([]), 50), { once: true, capture: true });
  }, true);
})();
