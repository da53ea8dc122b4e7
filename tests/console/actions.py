"""What an operator does on the page."""

import numpy as np

MARKUP = "<img src=x onerror=alert(1)><b>bold"
PHONE = {"width": 360, "height": 740}


def enter(page, label, text):
    page.get_by_label(label).fill(text)
    page.keyboard.press("Enter")


def open_view(page, name):
    page.locator("#views").get_by_text(name).click()


def upload(page, content, name="dwell.npz"):
    with page.expect_file_chooser() as choice:
        page.get_by_role("button", name="Open a dwell file").click()
    choice.value.set_files({"name": name, "mimeType": "application/x-npz", "buffer": content})


def on_screen(page, figure, km):
    """The pixel of the window at which a map draws a point."""
    script = """(world, km) => {
        const {x, y} = new DOMPoint(...km).matrixTransform(world.getScreenCTM());
        return [x, y];
    }"""
    return np.array(page.locator(f"{figure} .world").evaluate(script, list(km)))


def cell_km(dwell, side, row, beam):
    return np.array(dwell["ground"][side])[row : row + 2, beam : beam + 2].mean((0, 1)).tolist()


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()
