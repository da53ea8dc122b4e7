// Asking for the API key, in place of everything that needs it.

import { apiKey, setApiKey } from "./api.js";
import { $, fill } from "./dom.js";

const form = $("#key-form");

export const lacksKey = () => "needsKey" in document.body.dataset && !apiKey();

/** Resolves once a key has been entered. */
export function askForKey() {
  fill($("#key-form .problem"), apiKey() && "The service did not accept that key.");
  setApiKey("");
  document.title = "Key needed · Coastlock";
  for (const part of ["main", "nav", "#serving", "#outage"]) $(part).hidden = true;
  form.hidden = false;
  form.elements.key.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      setApiKey(form.elements.key.value.trim());
      form.reset();
      resolve();
    };
  });
}

export function openGate() {
  form.hidden = true;
  for (const part of ["main", "nav", "#serving"]) $(part).hidden = false;
}
