// Keyboard shortcuts, and listening on the window from a component.
{
  // Shortcuts are off while a comment is open, and while the next page loads behind a faded one.
  const SHORTCUTS_OFF = ".reasons, #page[data-dash-is-loading]";

  ime.useWindowListener = (type, listener) => {
    const onEvent = React.useEffectEvent(listener);
    React.useLayoutEffect(() => {
      const handleEvent = (event) => onEvent(event);
      window.addEventListener(type, handleEvent);
      return () => window.removeEventListener(type, handleEvent);
    }, [type]);
  };

  // `actions` go by the key's name in lower case. Only the up and down arrows repeat while held.
  ime.useKeys = (actions, afterAction) =>
    ime.useWindowListener("keydown", (event) => {
      const action = actions[event.key?.toLowerCase()];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target.closest("input, textarea") || document.querySelector(SHORTCUTS_OFF)) return;
      event.preventDefault();
      if (event.repeat && !["ArrowUp", "ArrowDown"].includes(event.key)) return;
      action();
      afterAction?.();
    });
}
