#include "render/results_html_style.h"

static const char COLORS[] =
    ":root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--ink:#1a2029;--dim:#566070;--rule:#dcdfe5;\n"
    "--pass:#14692f;--pass-fill:#e6f4ea;--fail:#b0201a;--fail-fill:#fdedeb;--note:#8a5a00;--note-fill:#fff6dd;\n"
    "--accent:#1559c2}\n"
    "@media screen and (prefers-color-scheme:dark){:root{--page:#101318;--card:#191d24;--ink:#e6e9ee;--dim:#a2abb9;\n"
    "--rule:#333a46;--pass:#6fd68d;--pass-fill:#15301e;--fail:#ff9a90;--fail-fill:#381c1b;--note:#e8bd55;\n"
    "--note-fill:#332a12;--accent:#7db3ff}}\n";

static const char LAYOUT[] =
    "*{box-sizing:border-box}\n"
    "body{max-width:62rem;margin:0 auto;padding:2rem 1.25rem;background:var(--page);color:var(--ink);\n"
    "font:.9375rem/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1,h2,h3,h4,p,dl,dd,ul,figure{margin:0}\n"
    "h1{font-size:1.6rem;line-height:1.25}h2{font-size:1.25rem}h3{font-size:1.05rem}\n"
    "h4,dt,thead th{font-size:.8125rem;font-weight:600;color:var(--dim)}\n"
    "a{color:var(--accent)}code,pre{font-family:ui-monospace,Menlo,Consolas,monospace;font-size:.9em}\n"
    "section{margin-top:2.25rem}\n"
    "header>*+*,section>*+*,article>*+*,.failure>*+*{margin-top:1rem}.part>*+*{margin-top:.3rem}\n"
    "article,.card{padding:1.1rem 1.25rem;background:var(--card);border:1px solid var(--rule);border-radius:8px}\n"
    ".heading{display:flex;gap:1rem;justify-content:space-between;align-items:baseline}\n"
    ".verdict,.failure,.note{padding:.9rem 1.1rem;border-left:5px solid;border-radius:4px}\n"
    ".verdict strong{display:block;font-size:1.75rem;line-height:1.3}\n"
    ".verdict.pass{border-color:var(--pass);background:var(--pass-fill)}.verdict.pass strong{color:var(--pass)}\n"
    ".verdict.fail,.failure{border-color:var(--fail);background:var(--fail-fill)}.verdict.fail "
    "strong{color:var(--fail)}\n"
    ".note{padding-block:.6rem;border-color:var(--note);background:var(--note-fill)}\n"
    ".note h4,.failure dt{color:inherit}ul{padding-left:1.1rem}\n"
    ".badge{flex:none;padding:.1rem .55rem;border-radius:1rem;font-size:.8125rem;white-space:nowrap;color:var(--dim)}\n"
    ".badge.pass{color:var(--pass);background:var(--pass-fill);font-weight:600}\n"
    ".badge.fail{color:var(--card);background:var(--fail);font-weight:600}\n"
    ".facts{display:flex;flex-wrap:wrap;gap:.6rem 2.25rem}\n"
    ".list div{display:grid;grid-template-columns:10rem minmax(0,1fr);gap:0 .75rem;align-items:baseline;padding:.1rem "
    "0}\n"
    ".failure .list div{grid-template-columns:6rem minmax(0,1fr)}.part{font-size:.875rem}.part .list "
    "dt{font-weight:400}\n"
    "pre{margin:0;padding:.5rem 0;background:var(--card);border:1px solid var(--rule);border-radius:4px;\n"
    "font-size:.78rem;white-space:pre-wrap}\n"
    "pre>*{display:block;padding:0 .6rem 0 9ch;text-indent:-8ch;color:var(--dim);background:none}\n"
    "pre mark{color:var(--fail);font-weight:700}\n"
    "footer{margin-top:2rem;font-size:.8125rem;color:var(--dim)}\n";

static const char TABLES_AND_CHARTS[] =
    "table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.4rem .5rem;text-align:left;vertical-align:baseline;font-weight:400}\n"
    "tr>:first-child{padding-left:0}tr>:last-child{padding-right:0;text-align:right}\n"
    "tbody tr{border-top:1px solid var(--rule)}thead th{white-space:nowrap}\n"
    ".metrics{font-size:.875rem;overflow-wrap:normal}.metrics tr>*+*{text-align:right}\n"
    ".metrics td[data-label=Value],.metrics td[data-label=Baseline]{white-space:nowrap}\n"
    ".metrics td[data-label=Value],.metrics .fail th{font-weight:600}\n"
    ".metrics .fail td:nth-child(-n+4){color:var(--fail)}\n"
    ".summary tbody th{width:40%}.summary small{display:block;color:var(--dim);font-size:.8125rem;font-weight:400}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(19rem,100%),1fr));gap:1rem 1.5rem}\n"
    "figure{max-width:30rem}figure p,.key{font-size:.8125rem;color:var(--dim)}figure p span{display:block}\n"
    ".key{margin-left:.75rem;white-space:nowrap}.chart{display:block;width:100%;text-anchor:middle}\n"
    ".chart text{font-size:12px;fill:var(--dim)}.grid{stroke:var(--rule)}.axis{stroke:var(--dim)}\n"
    ".run{fill:var(--accent);stroke:var(--accent)}.baseline{fill:none;stroke:var(--dim)}\n"
    ".line{fill:none;stroke-width:1.8;stroke-linejoin:round}.baseline .line{stroke-width:1.5;stroke-dasharray:5 4}\n";

static const char NARROW_AND_PRINT[] =
    "@media screen and (max-width:46rem){body{padding:1rem .6rem}article,.card,.failure{padding:.8rem .7rem}\n"
    "h1{font-size:1.3rem}.facts{gap:.5rem 1.4rem}.chart text{font-size:13px}\n"
    ".list div{display:block}pre>*{padding-left:3ch;text-indent:-2.5ch}\n"
    "thead{position:absolute;clip-path:inset(50%);width:1px;height:1px;overflow:hidden}\n"
    "tbody tr{display:grid;grid-template-columns:repeat(6,1fr);gap:.15rem .5rem;padding:.5rem 0}\n"
    ".summary tbody tr:first-child{border:0}tbody th,.summary tbody th{grid-area:1/1/2/5;width:auto;font-weight:600}\n"
    "tbody tr>*{padding:0}td{grid-column:1/7}td:empty{display:none}td:last-child{grid-area:1/5/2/7}\n"
    ".metrics td[data-label]{grid-column:span 3;text-align:left;white-space:normal}\n"
    "td[data-label]::before{content:attr(data-label) ' ';font-size:.75rem;font-weight:400;color:var(--dim)}\n"
    ".metrics td[data-label=Value],.metrics td[data-label=Baseline]{grid-column:1/5}\n"
    ".metrics td[data-label=Limit]{grid-column:1/5}\n"
    ".metrics td[data-label=Margin],.metrics td[data-label=Change]{grid-column:5/7;text-align:right}}\n"
    "@page{margin:14mm}\n"
    "@media print{html{font-size:12.5px}body{max-width:none;padding:0;background:none}\n"
    "*{print-color-adjust:exact;-webkit-print-color-adjust:exact}a{color:inherit;text-decoration:none}\n"
    "article,tr,figure,.verdict,.note,.part,.facts,footer{break-inside:avoid}\n"
    ".heading,h2,h4,.facts.card,section>.note{break-after:avoid}}\n";

void html_write_style(Text *out) {
    text_printf(out, "<style>\n%s%s%s%s</style>\n", COLORS, LAYOUT, TABLES_AND_CHARTS, NARROW_AND_PRINT);
}
