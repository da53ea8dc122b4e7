// The pointer, the wheel, two fingers and the keyboard on a map.

const DRAG_PIXELS = 5;
const WHEEL_PIXELS = [1, 30, 300]; // by the event's unit: pixels, lines or pages
const STEPS = { ArrowUp: [0, 1], ArrowDown: [0, -1], ArrowRight: [1, 0], ArrowLeft: [-1, 0] };
const ZOOMS = { "+": 2, "=": 2, "-": 0.5 };

/** `toWorld` turns pixels into km. `on` has press(km), pan(km), zoom(factor, km) and step([right, up]). */
export function listen(element, toWorld, on) {
  const fingers = new Map();
  let start = null; // of a press that has not become a drag
  const pixels = ({ clientX, clientY }) => {
    const { left, top } = element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const apart = ([ax, ay], [bx, by]) => Math.hypot(ax - bx, ay - by);

  element.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, pixels(event));
    start = fingers.size === 1 ? pixels(event) : null;
  });
  element.addEventListener("pointermove", (event) => {
    const [was, now] = [fingers.get(event.pointerId), pixels(event)];
    if (!was || (start && apart(start, now) < DRAG_PIXELS)) return;
    start = null;
    const other = [...fingers.values()].find((finger) => finger !== was);
    fingers.set(event.pointerId, now);
    if (other) return on.zoom(apart(now, other) / (apart(was, other) || 1), toWorld(other));
    const [from, to] = [was, now].map(toWorld);
    on.pan([from[0] - to[0], from[1] - to[1]]);
  });
  element.addEventListener("pointerup", (event) => fingers.delete(event.pointerId) && start && on.press(toWorld(start)));
  element.addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));
  element.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      on.zoom(2 ** ((-event.deltaY * WHEEL_PIXELS[event.deltaMode]) / 240), toWorld(pixels(event)));
    },
    { passive: false },
  );
  element.addEventListener("keydown", (event) => {
    const { key, shiftKey } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in STEPS) on.step(STEPS[key].map((step) => (shiftKey ? 10 * step : step)));
    else if (key in ZOOMS) on.zoom(ZOOMS[key]);
    else if (key === "Enter") on.press(toWorld([element.clientWidth / 2, element.clientHeight / 2]));
    else return;
    event.preventDefault();
  });
}
