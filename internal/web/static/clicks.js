// The second click of a double click may land on the next page, on another row's
// button. This runs before the page is drawn, so that it never counts.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});
