"""A change of model does what its dialog said, or nothing."""

from playwright.sync_api import expect

from tests.console.actions import enter, open_view
from tests.servers import wait_until


def test_a_change_does_what_was_confirmed(console, quiet_server):
    page, server, dialog = console, quiet_server, console.get_by_role("dialog")

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def active():
        return server.http.get("/v1/models").json()["active"]

    open_view(page, "Models")
    press("Activate version 1")
    enter(page, "Admin key", "key")
    expect(dialog).to_contain_text("not the admin key")
    press("Close")
    assert active() == "3"

    sent = []
    page.route("**/activate?*", lambda route: sent.append(route), times=1)
    press("Activate version 1")
    enter(page, "Admin key", "admin")
    expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
    page.keyboard.press("Escape")
    expect(dialog).to_contain_text("Working")
    wait_until(lambda: page.title() and sent)  # routes are handed over only during a call
    sent[0].continue_()
    expect(page.locator("#serving")).to_have_text("model 1 on CPU")

    server.http.post("/v1/models/2/activate", headers=server.admin)
    expect(page.locator("#changes td", has_text="activate")).to_have_text(
        ["activate 2", "activate 1", "activate 3"]
    )
    page.route("**/rollback?*", lambda route: route.fetch() and route.abort(), times=1)
    press("Roll back")
    expect(dialog).to_contain_text("version 1 takes over")
    enter(page, "Admin key", "admin")
    expect(dialog).to_contain_text("No answer came")
    enter(page, "Admin key", "admin")
    expect(dialog).to_contain_text("nothing was done")
    press("Close")
    assert active() == "1"

    server.http.post("/v1/models/2/shadow", headers=server.admin)
    expect(page.get_by_role("button", name="Stop shadow version 2")).to_be_visible()
    press("Shadow version 3")
    expect(dialog).to_contain_text("Version 2 stops shadowing")
    press("Cancel")
    for version in "23":
        (server.settings["model_store"] / version / "model.onnx").write_bytes(b"damaged")
    expect(page.locator("#model-news")).to_contain_text("version 3, which is damaged")
    expect(page.get_by_role("button", name="Roll back")).to_be_disabled()
    press("Stop shadow version 2")
    enter(page, "Admin key", "admin")
    expect(dialog).to_be_hidden()
    assert server.http.get("/v1/models").json()["shadow"] is None
