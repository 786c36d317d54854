"""Open pages in real Chromium, and fail on any error or request that they make."""

from contextlib import contextmanager

from tests.support import need_module, need_program

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@contextmanager
def chromium():
    program = need_program("chromium")
    with need_module("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def watched_tab(browser, **options):
    tab = browser.new_page(viewport={"width": 1400, "height": 800}, **options)
    tab.set_default_timeout(20_000)
    faults = []
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("console", lambda message: faults.append(message.text))  # Such as a blocked request.
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda sent: sent.is_navigation_request() or faults.append(sent.url))
    try:
        yield tab
    finally:
        tab.close()
    assert faults == []
