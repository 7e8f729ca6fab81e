"use strict";
{
  const { charts, stops, readings, dark } = JSON.parse(document.getElementById("data").textContent);
  const sliders = [...document.querySelectorAll(".controls input")];
  const places = document.querySelectorAll(".chart");
  const isTouched = matchMedia("(pointer: coarse)").matches;
  const config = {
    // Plotly takes one tap for two clicks, which would undo a zoom. And a finger cannot hover to find the buttons.
    ...(isTouched && { doubleClick: false, showTips: false, displayModeBar: true }),
    responsive: true,
    displaylogo: false,
    typesetMath: false,
    // Named one by one, since some of plotly's own buttons send the chart to its site.
    modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
  };
  // A finger on a chart should scroll the page, until the zoom button is pressed.
  const dragmode = isTouched ? false : "zoom";
  const darkTheme = matchMedia("screen and (prefers-color-scheme: dark)");
  const PRINTED_WIDTH = 660; // pixels, which fit both A4 and Letter
  let isPrinting = false;

  // It is a copy, too, since plotly writes into what it is given.
  const themed = (spec) =>
    JSON.parse(JSON.stringify(spec), (key, value) => (darkTheme.matches && !isPrinting && key.endsWith("color") && dark[value]) || value);

  const drawChart = ({ traces, layout, cursor, height }, place, at) => {
    // With `uid` and `uirevision`, the reader's zoom and hidden series outlast a move of a slider.
    const shown = traces
      .map((trace, index) => ({ ...trace, uid: `trace${index}` }))
      .filter(({ when = {} }) => Object.entries(when).every(([slider, stop]) => at[slider] === stop));
    const x = cursor[at[0]] ?? null;
    const line = { width: 8, color: layout.font.color };
    const shapes = x === null ? [] : [{ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, layer: "below", opacity: 0.15, line }];
    for (const side of "xy") place.classList.toggle(`${side}-tokens`, layout[`${side}axis`].tickformat === "~s");
    const size = isPrinting ? { width: PRINTED_WIDTH, height } : { autosize: true };
    Plotly.react(place, themed(shown), themed({ ...layout, ...size, shapes, dragmode, uirevision: 1 }), config);
  };

  const element = (tag, ...children) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };

  const prose = (words) => words.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? element("code", part) : part));

  const say = (at) => {
    sliders.forEach((slider, index) => {
      slider.ariaValueText = slider.parentNode.querySelector(".stop").textContent = stops[index][at[index]];
    });
    const { figures, warning, paste } = readings[at.join()] ?? { figures: [], warning: "These values were not simulated." };
    const pairs = figures.map(([name, value]) => element("div", element("dt", name), element("dd", value)));
    document.getElementById("reading").replaceChildren(...pairs);
    document.getElementById("warning").replaceChildren(...prose(warning));
    const [caption, settings] = paste ?? ["", ""];
    const box = document.getElementById("chosen");
    box.querySelector("p").replaceChildren(...prose(caption));
    box.querySelector("pre").textContent = settings;
    box.querySelector("button").textContent = "Copy";
    box.querySelector(".copyable").hidden = !settings;
  };

  const draw = () => {
    const at = sliders.map((slider) => slider.valueAsNumber);
    if (sliders.length) say(at);
    charts.forEach((chart, index) => drawChart(chart, places[index], at));
  };

  const copy = async ({ target }) => {
    const block = target.parentNode.querySelector("pre");
    try {
      await navigator.clipboard.writeText(block.textContent);
      target.textContent = "Copied";
    } catch {
      // A page served over plain HTTP, or shown in a frame, has no clipboard.
      getSelection().selectAllChildren(block);
      target.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (target.textContent = "Copy"), 2000);
  };

  const fitTables = () => {
    for (const table of document.querySelectorAll(".table")) {
      table.classList.remove("stacked");
      table.classList.toggle("stacked", table.scrollWidth > table.clientWidth);
    }
  };

  for (const slider of sliders) slider.addEventListener("input", draw);
  for (const button of document.querySelectorAll(".copyable button")) button.addEventListener("click", copy);
  darkTheme.addEventListener("change", draw);
  for (const moment of ["beforeprint", "afterprint"]) {
    addEventListener(moment, () => {
      isPrinting = moment === "beforeprint";
      draw();
    });
  }
  addEventListener("resize", fitTables);
  draw();
  fitTables();
}
