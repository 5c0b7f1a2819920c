#include "report/html.hpp"

namespace frustum {
namespace {

// The pictures are dark in both schemes, so that an instance has one colour everywhere.
constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1a1f27; --soft: #5b6573;
  --line: #dfe3e8; --warn: #b45309; --s0: #2563eb; --s1: #d9660b; --s2: #0d9166; --s3: #9747d6;
  --s4: #d6336c; --s5: #0e8fa8; --s6: #8a7a00; --s7: #6b7280; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0e1116; --card: #171b22; --ink: #e4e8ee; --soft: #98a2b0; --line: #2a303a;
    --warn: #f0b04a; --s0: #6aa5ff; --s1: #ffa24d; --s2: #3ecf9a; --s3: #c792ff; --s4: #ff7aa8;
    --s5: #4fd0e8; --s6: #d9c84a; --s7: #9ca3af; }
}
* { box-sizing: border-box; }
html { scroll-padding-top: 4rem; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
header, main { padding: 0 max(min(2rem, 3%), 50% - 44rem); }
header { position: sticky; top: 0; z-index: 3; display: flex; align-items: center; gap: 2rem;
  height: 3rem; background: var(--card); border-bottom: 1px solid var(--line); white-space: nowrap;
  overflow-x: auto; scrollbar-width: none; }
main { padding-bottom: 4rem; }
h1 { font-size: 1.05rem; margin: 0; }
h2 { font-size: 1.35rem; margin: 2.2rem 0 .6rem; }
h3 { font-size: 1rem; margin: 0 0 .4rem; overflow-wrap: anywhere; }
h3 small { font-size: .85rem; font-weight: 400; color: var(--soft); margin-left: .6rem; }
nav a { margin-right: 1.3rem; color: var(--soft); }
a { color: var(--s0); text-decoration: none; }
a:hover { text-decoration: underline; }
p { max-width: 62rem; margin: .5rem 0 .9rem; color: var(--soft); overflow-wrap: anywhere; }
pre { font-size: .85rem; overflow-x: auto; }
summary { cursor: pointer; margin: .5rem 0; }
.callout { padding: .5rem .9rem; color: var(--ink); background: var(--card);
  border-left: 3px solid var(--warn); }
.card, .tiles > div { background: var(--card); border: 1px solid var(--line); border-radius: 8px;
  padding: .8rem 1rem; min-width: 0; }
.tiles, .grid, .stack { display: grid; gap: .8rem; margin: .8rem 0; }
.tiles { grid-template-columns: repeat(auto-fit, minmax(10rem, 1fr)); color: var(--soft);
  font-size: .85rem; }
.tiles strong { display: block; font-size: 1.6rem; font-weight: 600; color: var(--ink); }
.grid { grid-template-columns: repeat(auto-fill, minmax(min(25rem, 100%), 1fr)); }
.fine { grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)); }
.columns { display: grid; gap: .8rem 2.5rem; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); }
.close { gap: .8rem; align-items: stretch; margin-bottom: .8rem; }
.broad { grid-template-columns: repeat(auto-fit, minmax(min(36rem, 100%), 1fr)); }
.wide { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem 1rem .25rem 0; text-align: left; vertical-align: top; }
th { font-size: .85rem; font-weight: 500; color: var(--soft); }
tr + tr { border-top: 1px solid var(--line); }
td { overflow-wrap: anywhere; }
td:first-child, .numbers td { white-space: nowrap; }
.facts td:first-child { color: var(--soft); width: 1%; }
.numbers :is(th, td):not(:first-child) { text-align: right; }
.bar { display: inline-block; width: 3.2rem; height: .5rem; margin-left: .5rem; border-radius: 2px;
  background: linear-gradient(90deg, var(--s0) var(--share), var(--line) 0); }
figure { margin: 0; }
figcaption { font-weight: 600; font-size: .9rem; overflow-wrap: anywhere; }
.chart svg { display: block; width: 100%; max-width: 36rem; font-size: 11px; }
.fine .chart svg { font-size: 14px; }
.chart text { fill: var(--soft); }
.chart .rule { stroke: var(--line); }
.chart .best { stroke: var(--soft); stroke-dasharray: 3 3; }
.chart .curve { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round; }
.chart .band { fill: currentColor; stroke: currentColor; stroke-linejoin: round; opacity: .25; }
.chart circle { fill: currentColor; }
.key { display: flex; flex-wrap: wrap; gap: .1rem 1.1rem; font-size: .85rem; color: var(--soft); }
.key i { display: inline-block; width: .65rem; height: .65rem; margin-right: .35rem;
  border-radius: 50%; background: currentColor; }
.views { display: flex; gap: .4rem; align-items: flex-start; }
.cameras { flex: 2300; min-width: 0; display: grid; gap: .4rem;
  grid-template-columns: repeat(var(--columns), minmax(0, 1fr)); }
.cameras figure { margin: 0; }
.cameras figcaption { font-size: .8rem; color: var(--soft); overflow-wrap: anywhere; }
section:has(#show-large:checked) .cameras { flex: none; width: 100%;
  grid-template-columns: repeat(min(var(--columns), 2), minmax(0, 1fr)); }
.view { position: relative; min-width: 0; background: #10141a; border-radius: 4px; overflow: hidden; }
.view img { display: block; width: 100%; height: auto; }
.view svg { position: absolute; inset: 0; width: 100%; height: 100%; fill: none;
  stroke-linejoin: round; }
.view.map svg { position: static; display: block; height: auto; max-height: 80vh; }
.map path { pointer-events: all; }
.view :is(path, rect, circle) { stroke: currentColor; stroke-width: 1.3;
  vector-effect: non-scaling-stroke; }
.view rect { stroke-width: 1; opacity: .6; pointer-events: all; }
.view text { fill: currentColor; font-weight: 600; stroke: #000c; stroke-width: .25em;
  paint-order: stroke; }
.view .truth { color: #fff; stroke-dasharray: 4 3; }
.view .truth :is(path, rect) { stroke-width: 1; opacity: .85; }
.view .rings { color: #8792a2; }
.view .rings circle { stroke-width: 1; opacity: .3; }
.view .rings text { font-weight: 400; }
.view .found:hover :is(path, rect) { stroke-width: 2.5; opacity: 1; }
.object p { margin: .4rem 0 0; font-size: .85rem; }
.scene { content-visibility: auto; contain-intrinsic-size: auto 24rem; scroll-margin-top: 2rem; }
.scene:target { outline: 2px solid var(--s0); }
.switches { position: sticky; top: 3rem; z-index: 2; display: flex; flex-wrap: wrap; gap: 0 1.3rem;
  padding: .5rem 0; background: var(--page); }
section:has(#show-2d:not(:checked)) .found rect, section:has(#show-3d:not(:checked)) .found path,
section:has(#show-names:not(:checked)) .found text, section:has(#show-truth:not(:checked)) .truth,
section:has(#show-weak:not(:checked)) .weak { display: none; }
section:has(#show-large:checked) .views { flex-direction: column; }
section:has(#show-large:checked) .view { flex: none !important; width: 100%; }
section:has(#show-large:checked) .above { max-width: 44rem; }
@media (max-width: 50rem) { .scene .views { flex-direction: column; }
  .scene .view { flex: none !important; width: 100%; } }
)";

}  // namespace

std::string_view PageStyle() { return kStyle; }

}  // namespace frustum
