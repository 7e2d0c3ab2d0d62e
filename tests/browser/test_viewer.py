"""The served pages."""

from xml.etree import ElementTree

from playwright.sync_api import expect


def test_the_token_becomes_a_cookie_that_no_script_can_read(page, printed_address):
    origin = printed_address.partition("/?")[0]
    assert page.goto(f"{origin}/attempts").status == 403

    page.goto(printed_address)

    assert (page.url, page.evaluate("document.cookie")) == (f"{origin}/", "")
    assert page.goto(f"{origin}/attempts").status == 200


def test_a_file_can_lead_to_the_printed_address_as_the_launcher_does(page, printed_address, tmp_path):
    launcher = tmp_path / "launcher.html"
    launcher.write_text(f'<meta http-equiv="refresh" content="0; url={printed_address}">')

    page.goto(launcher.as_uri(), wait_until="commit")

    expect(page.locator("#scores")).to_be_visible()


def test_the_address_holds_the_filters_and_the_sort(page, viewer):
    page.goto(f"{viewer}/attempts")

    page.get_by_label("Run, or a glob").fill("candidate-*")
    page.get_by_label("Verdict").select_option("unresolved")
    expect(page.locator("h1")).to_have_text("5 attempts")
    page.get_by_role("link", name="Run", exact=True).click()
    page.get_by_role("link", name="Run", exact=True).click()
    page.reload()
    expect(page.locator("tbody tr").first).to_contain_text("candidate-b")
    for _ in range(3):
        page.go_back()
    expect(page.locator("h1")).to_have_text("113 attempts")
    expect(page.get_by_label("Verdict")).to_have_value("")


def test_keys_step_through_a_list_and_closing_returns_focus(page, viewer):
    page.goto(f"{viewer}/attempts?run=candidate-b")

    page.get_by_role("link", name="demo__cart-1", exact=True).click()
    expect(page.locator("#next")).to_be_visible()
    page.keyboard.press("j")
    expect(page.locator("h1")).to_have_text("demo__cart-2")
    page.get_by_role("link", name="Patch").click()
    expect(page.locator(".diff .added").first).to_be_visible()
    expect(page.locator(".diff")).to_have_count(2)
    page.wait_for_load_state()
    page.keyboard.press("Escape")

    expect(page.get_by_role("link", name="demo__cart-2", exact=True)).to_be_focused()


def test_a_flaky_test_leads_to_its_reruns_and_each_to_its_line(page, viewer):
    page.goto(f"{viewer}/flaky")

    page.get_by_role("link", name="test_receipt_lists_items").click()
    expect(page.locator(".matrix tbody a")).to_have_count(4)
    page.locator(".matrix").get_by_role("link", name="gold-2/gold: failed").click()

    expect(page.locator(":target")).to_contain_text("test_receipt_lists_items")
    expect(page.locator(":target")).to_be_in_viewport()


def test_two_systems_stand_side_by_side(page, viewer):
    page.goto(f"{viewer}/compare")

    page.get_by_label("Before").fill("candidate-a")
    page.get_by_label("After").fill("gold-*")
    page.get_by_role("button", name="Compare").click()

    expect(page.locator("#changes tbody tr", has_text="gained")).to_have_count(4)


def test_rows_and_charts_download(page, viewer):
    def saved(link):
        with page.expect_download() as download:
            link.click()
        return download.value.path().read_text()

    page.goto(f"{viewer}/sql")
    page.get_by_label("Query").fill("SELECT count(*) AS n FROM attempts")
    page.keyboard.press("Control+Enter")
    assert saved(page.get_by_role("link", name="Download them all")) == "n\n113\n"

    page.goto(viewer)
    charts = [saved(link) for link in page.locator(".download:visible").all()]
    page.get_by_role("button", name="By cause").click()
    charts.append(saved(page.locator(".chart:visible .download")))
    assert [ElementTree.fromstring(chart).tag for chart in charts] == ["{http://www.w3.org/2000/svg}svg"] * 4


def test_part_of_a_name_chooses_runs(page, viewer):
    page.goto(f"{viewer}/attempts?run=didate")

    expect(page.locator("h1")).to_have_text("12 attempts")


def test_j_goes_on_past_the_end_of_a_page(page, viewer):
    page.goto(f"{viewer}/attempts")
    page.locator("tbody tr").nth(99).get_by_role("link").first.click()
    expect(page.locator("#next")).to_be_visible()
    last = page.url

    page.keyboard.press("j")

    expect(page).not_to_have_url(last)
    expect(page.locator("h1")).to_have_text("sweep-1")


def test_an_arrow_key_does_not_submit_a_menu(page, viewer):
    page.goto(f"{viewer}/attempts")

    page.get_by_label("Verdict").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.get_by_role("button", name="Filter").press("Enter")

    expect(page.get_by_label("Verdict")).to_have_value("unresolved")


def test_a_task_shows_the_test_that_flips_first(page, viewer):
    page.goto(f"{viewer}/task?instance=demo__cart-2")

    expect(page.locator(".matrix tbody tr:not(.circumstance)").first).to_contain_text("test_receipt_lists_items")


def test_a_phone_shows_the_verdict_and_the_failure(page, viewer):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{viewer}/attempts?run=candidate-a&instance=demo__library-2")

    expect(page.locator("tbody").get_by_text("collection error")).to_be_in_viewport(ratio=1)
    expect(page.locator("tbody").get_by_text("slugify")).to_be_in_viewport(ratio=1)
