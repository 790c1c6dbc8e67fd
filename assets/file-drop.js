// Sends a file as it is. dcc.Upload would send it as base64, and say nothing if it were too large.
ime.FileDrop = function FileDrop({ id, hint, limit, opensPage, setProps }) {
  const { h } = ime;
  const [sending, setSending] = React.useState(false);
  const [hasSent, setHasSent] = React.useState(false);
  const isBusy = sending || (opensPage && hasSent);
  const [hovering, setHovering] = React.useState(false);

  async function upload(file) {
    if (file.size > limit) return { error: `${file.name} is larger than ${limit >> 20} MB, the most that is read.` };
    const headers = { "X-Filename": encodeURIComponent(file.name), "Content-Type": "application/octet-stream" };
    const request = { method: "POST", body: file, headers: { ...headers, ...ime.csrfHeader() } };
    const response = await fetch("/uploads", request).catch(() => null);
    if (response?.ok) return response.json();
    return { error: `${file.name} was not uploaded. ${await ime.failure(response)}` };
  }

  async function take(files) {
    if (sending || !files.length) return;
    setSending(true);
    const result = files.length > 1 ? { error: "Drop one file at a time." } : await upload(files[0]);
    setSending(false);
    setHasSent(true);
    setProps({ file: { ...result, at: Date.now() } }); // so that the same error twice is news too
  }

  return h(
    "label",
    {
      id,
      className: `drop no-print ${hovering ? "hovering" : ""} ${isBusy ? "sending" : ""}`,
      onDragOver: () => setHovering(true),
      onDragLeave: () => setHovering(false),
      onDrop: (event) => {
        setHovering(false);
        take([...event.dataTransfer.files]);
      },
    },
    h("input", {
      type: "file",
      onChange: ({ target }) => take([...target.files]).then(() => (target.value = "")),
    }),
    isBusy ? h("span", { role: "status" }, sending ? "Uploading…" : "Opening…") : h("span", null, "Drop a file or ", h("b", null, "browse")),
    h("small", null, hint),
  );
};
