// The server writes every part of the page. This shows them, reports presses and draws the 3D view.

const socket = new WebSocket(`ws://${location.host}/live`);
const element = id => document.getElementById(id);

socket.onmessage = ({ data }) => {
  for (const [id, part] of Object.entries(JSON.parse(data))) {
    if (id === "stage") setStage(part);
    else replace(element(id), part);
  }
};
socket.onclose = () => {
  element("lost").hidden = element("ending").hasChildNodes();
  for (const control of document.querySelectorAll("button, input")) control.disabled = true;
};

// Keeps the keyboard's focus, and what has been typed, through a refresh.
function replace(part, html) {
  const name = control => control.ariaLabel ?? control.textContent;
  const focused = part.contains(document.activeElement) && name(document.activeElement);
  const typed = part.querySelector("input")?.value;
  part.innerHTML = html;
  if (typed) part.querySelector("input")?.setAttribute("value", typed);
  const namesakes = [...part.querySelectorAll("[data-press], input")].filter(each => name(each) === focused);
  if (namesakes.length === 1) namesakes[0].focus({ preventScroll: true });
}

function press(button) {
  const field = button.closest(".field")?.querySelector("input");
  socket.send(`${button.dataset.press}\n${field?.value ?? ""}`);
  if (field) field.value = "";
}

addEventListener("click", event => {
  const button = event.target.closest("[data-press]");
  // The second half of a double click would answer a question that nobody has seen yet.
  if (button && (event.detail < 2 || "repeats" in button.dataset)) press(button);
});
addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter" || target.matches("button")) return;
  const button = target.closest(".field")?.querySelector("button") ?? target;
  if (button.dataset.press) press(button);
});

const canvas = document.querySelector("canvas");
const FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]];
const CENTRE_M = [0.15, 0, 0.11], DISTANCE_M = 0.9;
let stage = null, yaw = 0.3, pitch = 0.42;

function setStage(json) {
  stage = json ? JSON.parse(json) : null;
  element("stage").hidden = !stage;
  draw();
}

// A point of the mat frame as [right, up, depth], seen from an eye that orbits CENTRE_M.
function seen(point) {
  const [x, y, z] = point.map((value, axis) => value - CENTRE_M[axis]);
  const near = x * Math.cos(yaw) + y * Math.sin(yaw), right = y * Math.cos(yaw) - x * Math.sin(yaw);
  const depth = DISTANCE_M - near * Math.cos(pitch) - z * Math.sin(pitch);
  return [right, z * Math.cos(pitch) - near * Math.sin(pitch), depth];
}

function draw() {
  if (!stage) return;
  const width = canvas.width = canvas.clientWidth * devicePixelRatio;
  const height = canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d"), focal = Math.min(1.7 * width, 1.7 * height);
  const pixel = ([x, y, depth]) => [width / 2 + focal * x / depth, height * 0.52 - focal * y / depth];
  const paint = ({ rgb, points }) => {
    const [u, v] = [1, 3].map(n => points[n].map((value, axis) => value - points[0][axis]));
    const normal = [0, 1, 2].map(n => u[(n + 1) % 3] * v[(n + 2) % 3] - u[(n + 2) % 3] * v[(n + 1) % 3]);
    if (normal.reduce((sum, value, axis) => sum + value * points[0][axis], 0) < 0) return;
    const light = 0.78 + (0.1 * normal[0] - 0.22 * normal[1] + 0.1 * normal[2]) / Math.hypot(...normal);
    pen.fillStyle = `rgb(${rgb.map(value => value * light)})`;
    pen.strokeStyle = "#0003";
    pen.beginPath();
    for (const point of points) pen.lineTo(...pixel(point));
    pen.closePath();
    pen.fill();
    pen.stroke();
  };
  const faces = ([rgb, corners]) => FACES.map(face => ({ rgb, points: face.map(n => seen(corners[n])) }));
  const depth = ({ points }) => points.reduce((sum, point) => sum + point[2], 0);
  stage.ground.flatMap(faces).forEach(paint);
  pen.fillStyle = "#222";
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.font = `bold ${focal / 42}px sans-serif`;
  stage.labels.forEach((point, slot) => pen.fillText(slot, ...pixel(seen(point))));
  stage.boxes.flatMap(faces).sort((a, b) => depth(b) - depth(a)).forEach(paint);  // far ones first
}

canvas.onpointermove = ({ buttons, movementX, movementY }) => {
  if (!buttons) return;
  yaw -= movementX / 120;
  pitch = Math.min(1.4, Math.max(0.05, pitch + movementY / 120));
  draw();
};
new ResizeObserver(draw).observe(canvas);
