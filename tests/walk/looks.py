"""Checking an open page in each scheme and at each width, without loading it again."""

from importlib.resources import files

AXE = files("axe_playwright_python").joinpath("axe.min.js").read_text(encoding="utf-8")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 700}

# A scheme changes only colors, and a width none.
_COLOR_RULES = ["color-contrast", "link-in-text-block"]
_ALL, _COLORS = {}, {"runOnly": _COLOR_RULES}
_BUT_COLORS = {"rules": {rule: {"enabled": False} for rule in _COLOR_RULES}}
_LOOKS = [
    ("desktop", DESKTOP, "light", _ALL),
    ("desktop", DESKTOP, "dark", _COLORS),
    ("phone", PHONE, "dark", None),
    ("phone", PHONE, "light", _BUT_COLORS),
]
_FIND_VIOLATIONS = """async (options) => {
  const { violations } = await axe.run({ ...options, resultTypes: ["violations"], preload: false });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id} at ${nodes[0].html.slice(0, 160)} (${nodes.length} in all)`);
}"""
_OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def find_faults(page, folder, name):
    """Also saves a screenshot of each look."""
    page.wait_for_function("() => !document.querySelector('.htmx-request, [aria-busy]')")
    # Unlike a script element, this is not subject to the page's content policy.
    page.evaluate(AXE)
    faults = []
    for device, size, scheme, options in _LOOKS:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        # This also ends a fade between the schemes, whose colors axe-core would take for ours.
        path = folder / f"{device}-{scheme}" / f"{name}.jpg"
        page.screenshot(path=path, full_page=True, animations="disabled")
        found = [] if options is None else page.evaluate(_FIND_VIOLATIONS, options)
        if overflow := page.evaluate(_OVERFLOW):
            found.append(f"{overflow} px too wide")
        faults += [f"{device}, {scheme}: {fault}" for fault in found]
    page.set_viewport_size(DESKTOP)
    return faults
