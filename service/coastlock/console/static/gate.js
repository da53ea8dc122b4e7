// Asking for the API key, in place of everything that needs it.

import { apiKey, useApiKey } from "./api.js";
import { $, fill } from "./dom.js";

const GATED = ["main", "#views", "#tools", "#status"];
const form = $("#key-form");

export const lacksKey = () => "needsKey" in document.body.dataset && !apiKey;

/** Resolves once a key has been entered. */
export function askForKey() {
  fill($("#key-form .problem"), apiKey && "The service did not accept that key.");
  useApiKey("");
  document.title = "Key needed · Coastlock";
  for (const part of [...GATED, "#outage"]) $(part).hidden = true;
  form.hidden = false;
  form.elements.key.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      useApiKey(form.elements.key.value.trim());
      form.reset();
      resolve();
    };
  });
}

export function openGate() {
  form.hidden = true;
  for (const part of GATED) $(part).hidden = false;
}
