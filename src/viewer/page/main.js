// Follows the scene's file, saves it, and shows the frames and any errors.
import "./camera.js";
import "./clip.js";
import "./volumes.js";
import {byId} from "./helpers.js";
import {drawAnew, drawFull, drawMoving, pictures} from "./pictures.js";
import {adopt, adoptSaved, ask, askAboutScene, state} from "./scene.js";

const WATCH_MS = 300;

const errors = {server: "", file: "", picture: ""};
let seenVersion = null;
let saves = 0; // twice those that have ended, and 1 for one under way

const hasChanges = () => Object.keys(state.changes).length > 0;

function showStatus() {
  const message = errors.server || errors.file || errors.picture;
  Object.assign(byId("error"), {textContent: message, hidden: !message});
  if (!state.file) return;
  const isSaved = state.file.is_saved && !hasChanges();
  const isBusy = byId("picture").ariaBusy === "true";
  byId("status").textContent = (isSaved ? "Saved." : "Not saved.") + (isBusy ? " Drawing…" : "");
  byId("save").disabled = isSaved;
  byId("revert").disabled = !hasChanges();
  byId("path").textContent = state.file.path;
  document.title = `${state.file.path} – mvrender`;
}

function showError(kind, message) {
  errors[kind] = message || "";
  showStatus();
}

async function watch() {
  const savesBefore = saves;
  const {version, error} = await ask("version");
  showError("server", error);
  if (!error && version !== seenVersion && saves === savesBefore && saves % 2 === 0) {
    seenVersion = version;
    const file = await ask("scene");
    showError("file", file.error);
    if (!file.error) {
      adopt(file);
      drawAnew("look", "picture");
    }
  }
  setTimeout(watch, WATCH_MS);
}

async function save(confirmed) {
  byId("dialog").close();
  if (saves % 2) return;
  const sent = {...state.changes};
  saves++;
  const reply = await askAboutScene("save", {version: state.file.version, confirmed});
  saves++;
  if (reply.question) {
    byId("question").textContent = `${state.file.path}: ${reply.question}`;
    byId("dialog").showModal();
  } else if (reply.error) {
    showError("picture", reply.error);
  } else {
    adoptSaved(reply, sent);
    seenVersion = reply.version;
    showError("file", "");
    if (byId("picture").ariaBusy !== "true" && confirmed) drawFull();
  }
}

byId("save").onclick = () => save(false);
byId("confirm").onclick = () => save(true);
byId("cancel").onclick = () => byId("dialog").close();

byId("revert").onclick = () => {
  state.changes = {};
  drawAnew("look", "picture");
};

byId("frame").oninput = ({target}) => {
  state.frame = Number(target.value);
  drawMoving();
};

addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  byId("save").click();
});

addEventListener("beforeunload", (event) => {
  if (hasChanges() && !errors.server) event.preventDefault();
});

pictures.addEventListener("change", showStatus);
pictures.addEventListener("fault", ({detail}) => showError("picture", detail));
pictures.addEventListener("figure", () => {
  const {frames, frame_number, remarks} = state.figure;
  state.frame = Math.min(state.frame, frames - 1);
  byId("frames").hidden = frames < 2;
  byId("frame").max = frames - 1;
  byId("frame-number").value = frame_number;
  byId("remarks").textContent = remarks.join("\n");
});

watch();
