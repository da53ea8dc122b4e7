// The dialog through which every change of model goes. The admin key is never stored.

import { ask } from "./api.js";
import { $, fill } from "./dom.js";
import { sentence } from "./format.js";

const dialog = $("#change");
const form = $("#change form");
const problem = $("#change .problem");
const { key, cancel, confirm } = form.elements;

cancel.addEventListener("click", () => dialog.close());

/** Resolves once the dialog has closed. */
export function confirmChange({ title, effect, verb, path, method = "POST" }) {
  fill($("#change-title"), title);
  fill($("#change-effect"), effect);
  fill(confirm, verb);
  fill(problem);
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await ask(`models/${path}`, { method, key: key.value.trim(), headers: { "X-Actor": "console" } });
      dialog.close();
    } catch (error) {
      fill(problem, error.status === 401 ? "That is not the admin key." : sentence(error.message));
      key.focus();
    }
    confirm.disabled = false;
  };
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(form.reset());
  });
}
