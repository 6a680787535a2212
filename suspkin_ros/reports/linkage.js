// Poses and draws an axle. linkage.py gives `element` and `axles`, in millimetres and degrees.
const root = document.getElementById(element), svg = root.querySelector("svg");
const all = (selector) => [...root.querySelectorAll(selector)];
const DEGREE = Math.PI / 180;
const [WIDTH, HEIGHT] = [svg.viewBox.baseVal.width, svg.viewBox.baseVal.height];
const COLUMN = 150; // pixels at each side, for the points' names
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

// Gives the `count` nodes of a grid around a value, each with its Lagrange weight.
function stencil(grid, value, count) {
  if (grid.length === 1) return [[0, 1]];
  const first = grid.findIndex((node) => node > value) - count / 2;
  if (first < 0 || first + count > grid.length) return [[0, NaN]];
  const nodes = grid.slice(first, first + count);
  return nodes.map((node, i) => [first + i, nodes.reduce(
    (weight, other, j) => (i === j ? weight : weight * (value - other) / (node - other)), 1)]);
}

// Interpolates a table's points at one pose of the left corner. They are NaN out of its range.
function lookup({ travels, seconds, count, points }, travel, second) {
  const cells = stencil(travels, travel, count).flatMap(([i, a]) =>
    stencil(seconds, second, count).map(([j, b]) => [points[i][j], a * b]));
  return points[0][0].map((point, k) => point.map((_, axis) =>
    cells.reduce((sum, [cell, weight]) => sum + weight * cell[k][axis], 0)));
}

// Stands both wheels on the ground as kinematics/motion.py does, the right one as a mirrored left.
function pose(axle, heave, roll, rack) {
  let travels = [1, -1].map((side) => heave - side * axle.patch[1] * Math.tan(roll * DEGREE));
  let wheels;
  for (let pass = 0; pass < 12; pass++) {
    wheels = [1, -1].map((side, index) => {
      const [cos, sin] = [Math.cos(roll * DEGREE), side * Math.sin(roll * DEGREE)];
      const turn = ([x, y, z]) => [x, y * cos - z * sin, y * sin + z * cos];
      const place = ([x, y, z]) => {
        const [ahead, outboard, up] = turn([x, y, z - axle.patch[2]]);
        return [ahead, side * outboard, up - heave];
      };
      const inputs = [travels[index], axle.coupled ? travels[1 - index] : side * rack];
      const [centre, spin] = lookup(axle.wheel, ...inputs), axis = turn(spin);
      const gap = place(centre)[2] - axle.radius * Math.hypot(axis[0], axis[1]);
      const angles = [Math.asin(-axis[2]) / DEGREE, Math.atan2(axis[0], axis[1]) / DEGREE];
      return { inputs, gap, place, readings: [travels[index], ...angles] };
    });
    travels = travels.map((travel, index) => travel - wheels[index].gap);
  }
  if (!wheels.every(({ gap }) => Math.abs(gap) < 0.01)) return null;
  return wheels.map(({ inputs, place, readings }) =>
    ({ readings, points: lookup(axle.shape, ...inputs).map(place) }));
}

const atDesign = axles.map((axle) => pose(axle, 0, 0, 0));
let poses = atDesign; // each axle's last pose in range, which stays in the picture
let inRange = [];
let [azimuth, elevation] = JSON.parse(all("button")[0].value); // from behind, toward the left

function move() {
  const values = all("[type=number]").map((input) => input.valueAsNumber);
  const found = axles.map((axle) => pose(axle, ...values));
  inRange = found.map(Boolean);
  poses = found.map((wheels, index) => wheels ?? poses[index]);
  all("tr").slice(1).forEach((row, index) => {
    const readings = found[index >> 1]?.[index % 2].readings, [low, high] = axles[index >> 1].range;
    [...row.cells].slice(1).forEach((cell, column) => {
      cell.textContent = readings ? (+readings[column].toFixed(2)).toFixed(2) : "out of range";
      const beyond = !readings || (column === 0 && (readings[0] < low || readings[0] > high));
      cell.className = beyond ? "beyond" : "";
    });
  });
  draw();
}

function add(parent, tag, attributes, text = "") {
  const node = parent.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// Gives the orthographic projection that fits some points between the columns of names.
function projection(points) {
  const [a, e] = [azimuth * DEGREE, elevation * DEGREE];
  const right = [-Math.sin(a), -Math.cos(a), 0];
  const down = [-Math.cos(a) * Math.sin(e), Math.sin(a) * Math.sin(e), -Math.cos(e)];
  const [[left, farRight], [top, bottom]] = [right, down].map((direction) =>
    [Math.min, Math.max].map((end) => end(...points.map((point) => dot(point, direction)))));
  const scale = 0.9 * Math.min((WIDTH - 2 * COLUMN) / (farRight - left), HEIGHT / (bottom - top));
  return (point) => [
    WIDTH / 2 + scale * (dot(point, right) - (left + farRight) / 2),
    HEIGHT / 2 + scale * (dot(point, down) - (top + bottom) / 2),
  ];
}

function draw() {
  const [bothSides, named, ...shown] = all("[type=checkbox]").map((box) => box.checked);
  const sides = (wheels) => (wheels ?? []).slice(0, bothSides ? 2 : 1).map(({ points }) => points);
  const project = projection(atDesign.flatMap(sides).flat().filter(([x]) => isFinite(x)));
  const line = (parent, points, look) =>
    points.flat().every(isFinite) && add(parent, "polyline", { points, fill: "none", ...look });
  svg.replaceChildren();
  const [x, y] = axles[0].patch, ground = [[x, 1.1 * y, 0], [x, bothSides ? -1.1 * y : 0, 0]];
  line(svg, ground.map(project), { stroke: "#9aa3ae", "stroke-dasharray": "6 4" });
  axles.forEach((axle, index) => {
    if (shown[index] === false || !poses[index]) return;
    const group = add(svg, "g", { opacity: inRange[index] ? 1 : 0.2, "stroke-linejoin": "round" });
    const drawn = sides(poses[index]).map((points) => points.map(project));
    sides(poses[index]).forEach((points, side) => {
      for (const { start, end, ...look } of axle.parts) line(group, drawn[side].slice(start, end), look);
      axle.names.forEach((name, k) => {
        const [cx, cy] = drawn[side][k], fill = axle.fixed[k] ? axle.colour : "white";
        if (isNaN(cx)) return;
        const marker = add(group, "circle", { cx, cy, r: 3, fill, stroke: axle.colour });
        add(marker, "title", {}, `${name}: ${points[k].map((v) => v.toFixed(1)).join(", ")} mm`);
      });
    });
    if (named && index === Math.max(shown.indexOf(true), 0)) label(group, axle.names, drawn, line);
  });
}

// Sets the names in two evenly spaced columns, so that they cannot overlap, with a line to each.
function label(group, names, drawn, line) {
  const order = names.map((_, k) => k).filter((k) => drawn.every((points) => isFinite(points[k][0])))
    .sort((i, j) => drawn[0][i][0] - drawn[0][j][0]);
  [order.slice(0, order.length / 2), order.slice(order.length / 2)].forEach((column, right) => {
    const nearest = (k) => drawn.map((points) => points[k]).sort((p, q) => p[0] - q[0]).at(-right);
    column.sort((i, j) => nearest(i)[1] - nearest(j)[1]).forEach((k, row) => {
      const [x, y] = [right ? WIDTH - COLUMN : COLUMN, HEIGHT * (row + 1) / (column.length + 1)];
      line(group, [[x, y], nearest(k)], { stroke: "#1c243030" });
      const anchor = { "text-anchor": right ? "start" : "end", dx: right ? 3 : -3, dy: 4 };
      add(group, "text", { x, y, ...anchor }, names[k]);
    });
  });
}

for (const input of all("[type=range], [type=number]"))
  input.oninput = () => {
    (input.nextElementSibling ?? input.previousElementSibling).value = input.value;
    move();
  };
for (const box of all("[type=checkbox]")) box.onchange = draw;
for (const button of all("button"))
  button.onclick = () => {
    [azimuth, elevation] = JSON.parse(button.value);
    draw();
  };
svg.onpointerdown = ({ pointerId }) => svg.setPointerCapture(pointerId);
svg.onpointermove = ({ buttons, movementX, movementY }) => {
  if (!buttons) return;
  azimuth += movementX / 2;
  elevation = Math.max(-90, Math.min(90, elevation + movementY / 2));
  draw();
};
move();
