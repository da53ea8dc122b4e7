// The dialog through which every change goes. The admin key is never stored.

import { ask } from "./api.js";
import { $, complain, fill } from "./dom.js";
import { sentence } from "./format.js";

const DEADLINE_MS = 60_000;
const EXPLANATIONS = {
  0: "No answer came, so the change may have been made. Sending it again is safe: it is never made twice.",
  401: "That is not the admin key.",
};

const dialog = $("#change");
const form = $("#change form");
const problem = $("#change .problem");
const { admin, key, cancel, confirm } = form.elements;

cancel.addEventListener("click", () => dialog.close());
// A change that has been sent cannot be called back, so nothing may look as if it could.
dialog.addEventListener("cancel", (event) => cancel.disabled && event.preventDefault());

/** Resolves once the dialog has closed. */
export function confirmChange({ title, effect, verb, path, method = "POST", needsAdmin = false }) {
  const offer = (isSent) => {
    cancel.disabled = confirm.disabled = isSent;
    dialog.closedBy = isSent ? "none" : "closerequest";
    fill(confirm, isSent ? "Working…" : verb);
  };
  fill($("#change-title"), title);
  fill($("#change-effect"), effect);
  fill(cancel, needsAdmin ? "Cancel" : "Keep it");
  fill(problem);
  admin.hidden = admin.disabled = !needsAdmin;
  offer(false);
  form.onsubmit = async (event) => {
    event.preventDefault();
    offer(true);
    const options = { method, headers: { "X-Actor": "console" }, signal: AbortSignal.timeout(DEADLINE_MS) };
    const error = await ask(path, { ...options, key: needsAdmin ? key.value.trim() : undefined }).then(() => null, (e) => e);
    offer(false);
    if (!error) return dialog.close();
    const text = EXPLANATIONS[error.status] ?? sentence(error.message);
    if (!dialog.open) complain(text);
    fill(problem, text);
    fill(cancel, "Close");
    confirm.disabled = error.status === 409; // what the dialog says no longer holds
    key.select();
  };
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(form.reset());
  });
}
