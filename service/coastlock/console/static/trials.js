// Trying a dwell: a dropped or chosen file, or a simulated one.

import { ask } from "./api.js";
import { $, fill } from "./dom.js";

const banner = $("#trial-error");
const buttons = [$("#simulate"), $("#choose")];
const profile = $("#profile");
let isBusy = false;

/** Offer the service's radar profiles, if it has any, to read a tried file with. */
export function offerProfiles(names) {
  const offered = [...profile.options].slice(1).map((option) => option.value);
  if (offered.join("\n") === names.join("\n")) return;
  profile.replaceChildren(profile.options[0], ...names.map((name) => new Option(name, name)));
  profile.hidden = !names.length;
}

/** `show` is given each trial's dwell, and its file's name if it had one. */
export function offerTrials(show) {
  async function run(path, file) {
    if (isBusy || $("main").hidden) return;
    setBusy(true);
    banner.hidden = true;
    try {
      show(await ask(`console/${path}`, { method: "POST", body: file }), file?.name);
    } catch (error) {
      complain(`${file?.name ?? "The simulated dwell"} could not be used: ${error.message}`);
    } finally {
      setBusy(false);
    }
  }

  function tryFiles(files) {
    const query = profile.value && `?radar=${encodeURIComponent(profile.value)}`;
    if (files.length > 1) complain(`${files.length} files were dropped; a trial takes one dwell.`);
    else if (files.length) run(`trials${query}`, files[0]);
  }

  $("#simulate").addEventListener("click", () => run("trials/simulated"));
  $("#choose").addEventListener("click", () => $("#file").click());
  $("#file").addEventListener("change", ({ target }) => {
    tryFiles(target.files);
    target.value = ""; // so that the same file can be chosen again
  });
  $("#trial-error button").addEventListener("click", () => (banner.hidden = true));

  addEventListener("dragover", (event) => {
    event.preventDefault();
    $("#drop").hidden = !event.dataTransfer.types.includes("Files");
  });
  $("#drop").addEventListener("dragleave", () => ($("#drop").hidden = true));
  addEventListener("drop", (event) => {
    event.preventDefault();
    $("#drop").hidden = true;
    tryFiles(event.dataTransfer.files);
  });
}

function setBusy(busy) {
  isBusy = busy;
  for (const element of [...buttons, $("#dwell")]) element.setAttribute("aria-busy", busy);
}

function complain(text) {
  fill($("#trial-error span"), text);
  banner.hidden = false;
  banner.scrollIntoView({ block: "nearest" });
}
