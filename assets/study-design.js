// Which parts of the design form are hidden: held-out settings, the list, and the two for decoys.
dash_clientside.ime.foldDesign = (source, decoys) => [source === "list", source !== "list", !decoys, !decoys];
