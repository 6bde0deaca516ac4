// Merge and Split act once an option is chosen. On a closed menu an arrow or a letter would choose one
// unseen, so it opens the menu instead.
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const steps = /^(Arrow|Page|Home$|End$|\S$)/.test(key) && !(event.ctrlKey || event.metaKey || event.altKey);
  if (!steps || !target.matches(".reshape select")) return;
  event.preventDefault();
  target.showPicker?.();
});
