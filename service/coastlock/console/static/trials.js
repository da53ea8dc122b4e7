// Trying a dwell: a dropped or chosen file, or a simulated one.

import { ask, pathOf } from "./api.js";
import { $, complain, fill, html } from "./dom.js";
import { go } from "./place.js";

/** The file that each trial came from, by its id. */
export const trialNames = new Map();

let running = null;

/** The service's radar profiles, if it has any, to read a tried file with. */
export function offerProfiles(names) {
  fill($("#profile"), ["", ...names].map((value) => html("option", { value }, value || "No radar profile")));
  $("#profile").hidden = !names.length;
}

export function offerTrials() {
  $("#simulate").addEventListener("click", () => run("trials/simulated"));
  $("#choose").addEventListener("click", () => $("#file").click());
  $("#file").addEventListener("change", ({ target }) => {
    tryFiles(target.files);
    target.value = ""; // so that the same file can be chosen again
  });
  addEventListener("dragover", (event) => {
    event.preventDefault();
    $("#drop").hidden = !event.dataTransfer.types.includes("Files");
  });
  $("#drop").addEventListener("dragleave", () => ($("#drop").hidden = true));
  addEventListener("drop", (event) => {
    event.preventDefault();
    $("#drop").hidden = true;
    const folder = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).find((entry) => entry?.isDirectory);
    if (folder) complain(`${folder.name} is a folder; a trial takes one dwell file.`);
    else tryFiles(event.dataTransfer.files);
  });
}

function tryFiles(files) {
  if (files.length > 1) complain(`${files.length} files were dropped; a trial takes one dwell.`);
  else if (files.length) run(pathOf("trials", { radar: $("#profile").value }), files[0]);
}

/** A new trial takes the place of one that is still running. */
async function run(path, file) {
  if ($("main").hidden) return complain("A trial needs the service, and its key.");
  running?.abort();
  const { signal } = (running = new AbortController());
  complain("");
  $("#tools").ariaBusy = true;
  const answer = await send(path, file, signal).catch((error) => error);
  if (signal.aborted) return;
  $("#tools").ariaBusy = false;
  if (answer instanceof Error) return complain(`${file?.name ?? "The simulated dwell"} could not be used: ${answer.message}`);
  trialNames.set(answer.note.id, file?.name);
  go({ view: "dwell", fix: answer.note.id, cell: "" });
}

async function send(path, file, signal) {
  // Otherwise a file that cannot be read would pass for a service that does not answer.
  await file?.slice(0, 1).arrayBuffer();
  return ask(`console/${path}`, { method: "POST", body: file, signal });
}
