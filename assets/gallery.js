// The address follows the choice without a new page being drawn, which would drop the focus.
dash_clientside.ime.chooseInGallery = (concept, learner, instance) => {
  const choice = { concept, learner, instance: String(instance ?? "") };
  history.replaceState(history.state, "", `/gallery?${new URLSearchParams(choice)}`);
  return choice;
};
