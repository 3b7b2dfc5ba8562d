"""Looks at a page as a screen of some size shows it."""

from contextlib import contextmanager

# What reaches beyond the screen, or has to be scrolled sideways.
OVERFLOWING = """return [document.documentElement, ...document.querySelectorAll(".scroll")]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 80))"""
# The size in pixels of the smallest text in any chart.
SMALLEST_TEXT = """return Math.min(...[...document.querySelectorAll("figure > svg")]
    .filter(chart => chart.checkVisibility())
    .map(chart => chart.getAttribute("font-size") * chart.getScreenCTM().a))"""


@contextmanager
def screen_of(browser, width, height):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
