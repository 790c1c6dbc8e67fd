// Behaviour of the frame around every page.
{
  dash_clientside.ime.navigate = ({ url, once }) => {
    if (url === location.pathname + location.search) dash_clientside.set_props("redraw", { data: once });
    else dash_clientside.set_props("location", { href: url });
  };

  const signOut = async () => {
    const response = await ime.post("/sign-out", {}).catch(() => null);
    if (!response?.ok && response?.status !== 401) return ime.banner("request", `You are still signed in. ${await ime.failure(response)}`);
    ime.patientStorage.clear();
    location.assign("/sign-in");
  };

  const closeMenus = (except) =>
    document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = menu === except));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());

  document.addEventListener("click", ({ target }) => {
    closeMenus(target.closest("summary")?.parentNode);
    if (target.closest(".prints")) window.print();
    // A button that comes and goes cannot be a callback's input, so it changes a store that stays.
    if (target.dataset.pokes) dash_clientside.set_props(target.dataset.pokes, { data: Date.now() });
    if (target.closest(".signs-out")) signOut();
  });

  const setBannerHeight = ([{ target }]) => document.documentElement.style.setProperty("--banner-height", `${target.offsetHeight}px`);
  new ResizeObserver(setBannerHeight).observe(document.getElementById("banner"));

  // A file dropped beside its target would replace the page.
  for (const type of ["dragover", "drop"]) window.addEventListener(type, (event) => event.preventDefault());
}
