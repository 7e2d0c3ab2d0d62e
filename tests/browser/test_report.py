"""The offline file."""

from playwright.sync_api import expect


def test_an_attempt_opens_by_its_id_and_closing_it_returns_focus(page, report, id_of):
    page.goto(report)
    mark = page.get_by_role("link", name="demo__cart-2, gold-2/gold, not resolved: PASS_TO_PASS failed")

    mark.click()
    assert page.url.endswith(f"#attempt={id_of['gold-2', 'demo__cart-2']}")
    expect(page.locator("dialog mark").first).to_contain_text("AssertionError")
    page.keyboard.press("Escape")
    expect(mark).to_be_focused()
    page.go_back()
    page.reload()
    expect(page.locator("dialog h2")).to_have_text("demo__cart-2")


def test_an_unknown_id_and_a_link_by_number_say_so(page, report):
    for fragment in ["attempt=0123456789abcdef", "attempt-30"]:
        page.goto(f"{report}#{fragment}")
        expect(page.locator("dialog")).to_contain_text("This file has no attempt with the id")


def test_choosing_a_run_brings_it_into_view_and_leaves_no_other_tab_stop(page, report):
    page.set_viewport_size({"width": 700, "height": 700})
    page.goto(report)

    page.locator("#other-runs summary").click()
    page.locator("#scores").get_by_role("link", name="sweep-40").click()

    stops = page.locator('#grid a:not([tabindex="-1"])')
    expect(stops).to_have_count(1)
    expect(stops).to_be_in_viewport()
    expect(page.get_by_label("Run", exact=True)).to_have_value("sweep-40/model")


def test_a_cut_list_says_how_many_more_there_are(page, report):
    page.goto(report)

    expect(page.locator("#outcomes")).to_contain_text("also counts 76 other runs")
