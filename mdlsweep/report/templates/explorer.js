// The explorer. It only looks up the summaries that explorer.py embeds, and computes no statistic itself.
// Users' text reaches the page through textContent and Bokeh's plain text alone.
(() => {
  "use strict";
  const byId = (id) => document.getElementById(id);
  const DASHES = { solid: "——", dashed: "– –", dotted: "····", dashdot: "–·–" };
  const MARKERS = { circle: "●", square: "■", triangle: "▲", diamond: "◆", inverted_triangle: "▼", plus: "✚", star: "★" };
  const cycled = (choices, index) => choices[index % choices.length];
  const MOST_LINES = 12; // as mdlsweep.plots.curves draws
  const ARRAYS = { mean: Float64Array, low: Float64Array, high: Float64Array, numbers: Float64Array, count: Uint32Array, doubtful: Uint8Array };
  let study, series, figure, shownView;
  let drawing = Promise.resolve();

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function fill(select, options, wanted) {
    select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
    if (options.some(([value]) => value === wanted)) select.value = wanted;
  }

  function open(index) {
    const unpack = (key, value) =>
      Object.hasOwn(ARRAYS, key) && typeof value === "string"
        ? new ARRAYS[key](Uint8Array.from(atob(value), (character) => character.charCodeAt(0)).buffer)
        : value;
    study = JSON.parse(document.querySelectorAll("script.study")[index].textContent, unpack);
    byId("study").value = index;
    study.name = byId("study").selectedOptions[0].text;
    study.axis = new Map(study.axes.map((axis) => [axis.name, axis]));
    byId("variables").replaceChildren(
      ...study.variables.map((variable) => {
        variable.box = element("input", { type: "checkbox", value: variable.name, checked: study.shown.includes(variable.name) });
        const meaning = variable.meaning === variable.name ? "" : variable.meaning;
        return element("label", {}, variable.box, ` ${variable.name} `, element("span", { className: "quiet" }, meaning));
      }),
    );
    for (const id of ["x", "lines"]) byId(id).replaceChildren();
    update(true);
  }

  // ---- What the controls ask for

  const chosen = () => study.variables.filter((variable) => variable.box.checked);
  const abscissa = () => study.derived.find((each) => each.name === byId("x").value) ?? study.axis.get(byId("x").value);
  const alongOf = (x) => study.axis.get(x?.along ?? x?.name);
  const axesInUse = () => study.axes.filter((axis) => chosen().some((variable) => variable.dims.includes(axis.name)));
  const fixedAxes = () => axesInUse().filter((axis) => axis !== alongOf(abscissa()) && axis.name !== byId("lines").value);

  function refreshControls() {
    const axes = axesInUse();
    const xs = [...axes, ...study.derived.filter((each) => axes.includes(alongOf(each)))];
    const fittest = [byId("x").value, ...study.order, ...axes.filter((axis) => axis.texts.length > 1).map((axis) => axis.name)];
    fill(byId("x"), xs.map((x) => [x.name, x.name]), fittest.find((name) => xs.some((x) => x.name === name)));
    const others = axes.filter((axis) => axis !== alongOf(abscissa()) && axis.texts.length > 1);
    fill(byId("lines"), [["", "(variable)"], ...others.map((axis) => [axis.name, axis.name])], byId("lines").value);
    const focused = document.activeElement?.name;
    byId("slice").replaceChildren(
      ...fixedAxes().map((axis) => {
        const select = element("select", { name: axis.name, disabled: axis.texts.length < 2 });
        fill(select, axis.texts.map((text, place) => [`${place}`, text]), `${axis.chosen}`);
        select.addEventListener("change", () => (axis.chosen = Number(select.value)));
        return element("label", {}, `${axis.symbol} = `, select);
      }),
    );
    [...byId("slice").querySelectorAll("select")].find((select) => select.name === focused)?.focus();
    byId("chosen").textContent = chosen().map((variable) => variable.name).join(", ") || "none";
  }

  // ---- The points that they select

  function lookUp(array, dims, places) {
    const flat = dims.reduce((sum, dim) => sum * study.axis.get(dim).texts.length + places.get(dim), 0);
    return array ? array[flat] : NaN;
  }

  function linePlaces(axis) {
    const [size, count] = [axis.texts.length, Math.min(axis.texts.length, MOST_LINES)];
    return Array.from({ length: count }, (_, place) => Math.round((place * (size - 1)) / (count - 1)));
  }

  function point(variable, places, x) {
    const read = (name) => lookUp(variable[name], variable.dims, places);
    const along = alongOf(x);
    const place = places.get(along?.name) ?? 0;
    const position = x?.along ? lookUp(x.numbers, x.dims, places) : (x?.numbers?.[place] ?? place);
    const [mean, low, high, count] = ["mean", "low", "high", "count"].map(read);
    let note = read("doubtful") ? "the interval cannot be trusted" : "";
    if (Number.isNaN(mean)) note = count > 0 ? "some seeds lack it, so a mean would be biased" : "no value";
    else if (count === 1 && Number.isNaN(low)) note = "one draw has no interval";
    return { places, position, text: x?.along ? `${position}` : (along?.texts[place] ?? ""), mean, low, high, count, note, doubtful: read("doubtful") > 0 };
  }

  function select() {
    const [x, lines, variables] = [abscissa(), study.axis.get(byId("lines").value), chosen()];
    const fixed = study.axes.map((axis) => [axis.name, axis.chosen]);
    return variables.flatMap((variable, row) =>
      (lines ? linePlaces(lines) : [0]).map((line, column) => {
        const words = [variables.length > 1 || !lines ? variable.name : "", lines ? `${lines.symbol} = ${lines.texts[line]}` : ""];
        const points = (alongOf(x)?.texts ?? [""]).map((_, place) =>
          point(variable, new Map([...fixed, [lines?.name, line], [alongOf(x)?.name, place]]), x),
        );
        const look = lines ? column : row;
        return {
          variable, points, label: words.filter(Boolean).join(", "),
          colour: cycled(COLOURS, look), marker: cycled(Object.keys(MARKERS), look), dash: cycled(Object.keys(DASHES), lines ? row : 0),
        };
      }),
    );
  }

  const allPoints = () => series.flatMap((line) => line.points);
  const written = (value) => (Number.isNaN(value) ? "" : `${Number(value.toPrecision(6))}`.replace("Infinity", "∞"));

  function suitsLogarithm(values) {
    const finite = values.filter(Number.isFinite).sort((a, b) => a - b);
    return finite[0] > 0 && finite.at(-1) >= 5 * finite[0];
  }

  // ---- The table, the data and the code

  function rows(axes, label, number) {
    const derived = study.derived.filter((each) => axesInUse().includes(alongOf(each)));
    const head = ["variable", ...[...axes, ...derived].map((axis) => axis.name), "mean", "low", "high", "count", "note"];
    const body = series.flatMap((line) =>
      line.points.map((at) => [
        line.variable.name,
        ...axes.map((axis) => label(axis, at.places.get(axis.name))),
        ...[...derived.map((each) => lookUp(each.numbers, each.dims, at.places)), at.mean, at.low, at.high, at.count].map(number),
        at.note,
      ]),
    );
    return [head, ...body];
  }

  function showTable() {
    if (!byId("numbers").open) return;
    const varying = axesInUse().filter((axis) => !fixedAxes().includes(axis));
    const [head, ...body] = rows(varying, (axis, place) => axis.texts[place], written);
    const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
    const lines = element("tbody", {});
    for (const cells of body) lines.append(row("td", cells));
    byId("points").replaceChildren(element("thead", {}, row("th", head)), lines);
  }

  function csv() {
    const field = (value) => {
      if (typeof value === "number") return Number.isNaN(value) ? "" : `${value}`.replace("Infinity", "inf");
      return `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`; // a spreadsheet must not run it
    };
    const table = rows(axesInUse(), (axis, place) => (axis.numbers ?? axis.texts)[place], (value) => value);
    return table.map((cells) => `${cells.map(field).join(",")}\n`).join("");
  }

  function python() {
    const text = JSON.stringify;
    const folder = location.protocol === "file:" ? decodeURIComponent(location.pathname.replace(/\/[^/]*$/, "")) : ".";
    const lines = study.axis.get(byId("lines").value);
    const at = fixedAxes().map((axis) => `${text(axis.name)}: ${axis.literals[axis.chosen]}`);
    if (lines && (study.thinned || lines.texts.length > MOST_LINES))
      at.push(`${text(lines.name)}: [${linePlaces(lines).map((place) => lines.literals[place]).join(", ")}]`);
    const variables = `[${chosen().map((variable) => text(variable.name)).join(", ")}]`;
    const start = `import mdlsweep\n\ncube = mdlsweep.load(${text(folder)}, partial=True)[${text(study.name)}]  # the results folder\n`;
    if (!abscissa()) return `${start}print(mdlsweep.table(cube, ${variables}))\n`;
    const log = ["x", "y"].filter((name) => byId(`log-${name}`).checked).join("");
    const given = [`variables=${variables}`, `x=${text(abscissa().name)}`, lines && `lines=${text(lines.name)}`, `at={${at.join(", ")}}`, `log="${log}"`];
    return `${start}ax = mdlsweep.plots.curves(\n    cube,\n${given.filter(Boolean).map((each) => `    ${each},\n`).join("")})\nax.figure.savefig("figure.pdf")\n`;
  }

  function save(blob, suffix) {
    const link = element("a", { href: URL.createObjectURL(blob), download: `${study.name}.${suffix}` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }

  // ---- The figure

  function range(values, logarithmic) {
    const scaled = values.map((value) => (logarithmic ? Math.log(value) : value)).filter(Number.isFinite).sort((a, b) => a - b);
    const [least, most] = scaled.length ? [scaled[0], scaled.at(-1)] : [0, 1];
    const margin = most - least > 1e-9 * Math.abs(most) ? 0.06 * (most - least) : logarithmic ? 0.5 : Math.abs(most) / 10 || 0.5;
    return [least - margin, most + margin].map((value) => (logarithmic ? Math.exp(value) : value));
  }

  function makeFigure() {
    const plain = (text) => new Bokeh.PlainText({ text });
    const [x, points, [logX, logY]] = [abscissa(), allPoints(), ["x", "y"].map((name) => byId(`log-${name}`).checked)];
    const positions = [...new Set(points.map((at) => at.position))].filter(Number.isFinite);
    const xs = x?.numbers ? range(positions, logX) : [-0.5, positions.length - 0.5];
    const ys = range(points.flatMap((at) => [at.mean, at.low, at.high]), logY);
    const width = byId("plot").clientWidth;
    const made = Bokeh.Plotting.figure({
      width, height: null, frame_height: 330, output_backend: "svg", title: null,
      x_range: xs, y_range: ys, x_axis_type: logX ? "log" : "linear", y_axis_type: logY ? "log" : "linear",
      tools: "box_zoom,reset", active_drag: null, toolbar_location: "right",
    });
    made.toolbar.logo = null;
    // The slice and the legend are lines of text, which wrap on a phone and stay in the saved figure.
    const caption = (text, side, text_color = "#333") =>
      made.add_layout(new Bokeh.Title({ text: plain(text), text_color, text_font_style: "normal", standoff: 3 }), side);
    const slice = [`study ${study.name}`];
    for (const text of fixedAxes().map((axis) => `${axis.symbol} = ${axis.texts[axis.chosen]}`)) {
      if (7 * (slice[0] + text).length < width - 110) slice[0] += `, ${text}`;
      else slice.unshift(text);
    }
    for (const text of slice) caption(text, "above");
    const units = [...new Set(chosen().map((variable) => variable.units))];
    const unit = units.length === 1 && !["", "1"].includes(units[0]) ? units[0] : "";
    made.xaxis.axis_label = plain(x?.label ?? "");
    made.yaxis.axis_label = plain(chosen().length === 1 ? chosen()[0].name + (unit && ` (${unit})`) : unit);
    made.axis.axis_label_text_font_style = "normal";
    if (!x?.numbers || (positions.length < 9 && !x.along)) {
      made.xaxis.ticker = new Bokeh.FixedTicker({ ticks: positions });
      made.xaxis.major_label_overrides = new Map(points.map((at) => [at.position, plain(at.text)]));
    }
    made.xaxis.major_label_policy = new Bokeh.NoOverlap();
    const targets = [];
    for (const line of series) {
      const drawn = line.points.map((at) => ({ ...at, y: logY && at.mean <= 0 ? NaN : at.mean }));
      const finite = drawn.filter((at) => Number.isFinite(at.position));
      const column = (value) => finite.map(value);
      const source = new Bokeh.ColumnDataSource({
        data: {
          x: column((at) => at.position), y: column((at) => at.y), y1: column((at) => at.high),
          y0: column((at) => (logY ? Math.max(at.low, ys[0]) : at.low)),
          fill: column((at) => (at.doubtful ? "white" : line.colour)),
          at: column((at) => `${line.label}; ${x?.name ?? ""} ${at.text}`), mean: column((at) => written(at.mean)),
          interval: column((at) => [Number.isNaN(at.low) ? "" : `${written(at.low)} to ${written(at.high)}`, at.note].filter(Boolean).join("; ")),
          count: column((at) => written(at.count)),
        },
      });
      const [fx, fy, fy0, fy1, fill_color] = ["x", "y", "y0", "y1", "fill"].map((field) => ({ field }));
      const stroke = { line_color: line.colour, source };
      made.segment({ x0: fx, x1: fx, y0: fy0, y1: fy1, ...stroke });
      const marks = made.scatter({ x: fx, y: fy, size: finite.length > 40 ? 3 : 8, marker: line.marker, fill_color, ...stroke });
      if (x?.numbers) made.line({ x: fx, y: fy, line_width: 2, line_dash: line.dash, ...stroke });
      for (const limit of drawn.filter((at) => at.position === Infinity && Number.isFinite(at.y)))
        made.line({ x: xs, y: [limit.y, limit.y], line_color: line.colour, line_dash: "dotdash" });
      targets.push(marks);
      if (drawn.some((at) => Number.isFinite(at.y))) caption(`${MARKERS[line.marker]} ${DASHES[line.dash]} ${line.label}`, "below", line.colour);
    }
    const tooltips = [["point", "@at"], ["mean", "@mean"], ["95%", "@interval"], ["count", "@count"]];
    made.add_tools(new Bokeh.HoverTool({ renderers: targets, tooltips }));
    return made;
  }

  async function draw() {
    const plot = byId("plot");
    plot.style.minHeight = `${plot.clientHeight}px`; // so that the page does not jump meanwhile
    shownView?.remove();
    plot.replaceChildren();
    figure?.document?.clear();
    figure = makeFigure();
    shownView = await Bokeh.Plotting.show(figure, plot);
    await shownView.ready;
    plot.style.minHeight = "";
  }

  function notices() {
    const [points, lines] = [allPoints(), study.axis.get(byId("lines").value)];
    const some = (test, words) => {
      const count = points.filter(test).length;
      return count ? `At ${count} of ${points.length} points ${words}.` : "";
    };
    return [
      study.thinned && `This cube is too large for the page, which holds ${study.thinned}. The Python draws the whole x axis.`,
      lines?.texts.length > MOST_LINES && `${MOST_LINES} of the ${lines.texts.length} values of ${lines.name} are drawn.`,
      some((at) => at.doubtful, "(hollow) the interval cannot be trusted: the values are too skewed, or rare seeds carry the mean"),
      some((at) => Number.isNaN(at.mean) && at.count > 0, "some seeds lack the value, so no mean is shown"),
      some((at) => Number.isNaN(at.mean) && !(at.count > 0), "there is no value"),
      byId("log-y").checked && some((at) => at.mean <= 0, "the mean is not positive, and a logarithmic axis cannot show it"),
      byId("log-x").checked && some((at) => at.position <= 0, "x is not positive, and a logarithmic axis cannot show it"),
      points.some((at) => at.position === Infinity) && "The horizontal lines are the values at ∞.",
    ];
  }

  function update(rescale) {
    refreshControls();
    series = select();
    byId("log-x").disabled = !abscissa()?.numbers;
    if (rescale) {
      byId("log-x").checked = suitsLogarithm(allPoints().map((at) => at.position));
      byId("log-y").checked = suitsLogarithm(allPoints().map((at) => at.mean));
    }
    byId("log-x").checked &&= !byId("log-x").disabled;
    byId("notice").textContent = notices().filter(Boolean).join(" ");
    byId("notice").hidden = !byId("notice").textContent;
    byId("python").textContent = series.length ? python() : "";
    showTable();
    byId("plot").setAttribute("aria-busy", "true");
    const latest = (drawing = drawing.then(draw).catch(reportError).then(() => byId("plot").setAttribute("aria-busy", drawing !== latest)));
  }

  byId("explore").addEventListener("change", ({ target }) => {
    if (target.id === "study") open(target.value);
    else update(target.id === "x" || byId("variables").contains(target));
  });
  addEventListener("resize", () => figure && figure.width !== byId("plot").clientWidth && update(false));
  byId("numbers").addEventListener("toggle", showTable);
  byId("save-data").addEventListener("click", () => save(new Blob([csv()], { type: "text/csv" }), "csv"));
  byId("save-figure").addEventListener("click", async () => {
    await drawing;
    save(await shownView.export("svg").to_blob(), "svg");
  });
  for (const link of document.querySelectorAll("a.open")) link.addEventListener("click", () => open(link.dataset.study));
  if (byId("study").length) open(byId("study").value);
})();
