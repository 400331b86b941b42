#!/usr/bin/env bats
# The HTML report in headless Chromium, opened from a file.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    BROWSER=$(command -v chromium || command -v chromium-browser) || unavailable chromium
}

browse() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update "--window-size=1100,900"
        "--user-data-dir=$BATS_TEST_TMPDIR/profile")
    ((EUID)) || flags+=(--no-sandbox)
    timeout 60 "$BROWSER" "${flags[@]}" "$@" 2>/dev/null
}

# Sets $output to what the browser makes of each report. They are shown in frames of a page that
# has the script, so that they are loaded exactly as they were written.
inspect() {
    cat >inspect.html <<'PAGE'
<!DOCTYPE html><meta charset=utf-8><pre id=out></pre>
<script>
onload = () => out.textContent = encodeURIComponent(JSON.stringify(Array.from(frames, frame => {
  const page = frame.document, all = query => [...page.querySelectorAll(query)];
  const inside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 &&
                           a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  return {
    tags: all('*').map(e => e.localName).filter(tag => tag != 'span'),
    attributes: [...new Set(all('*').flatMap(e => e.getAttributeNames()))].sort(),
    links: all('[href], [src]').map(e => !!page.querySelector(e.getAttribute('href'))),
    fetched: frame.performance.getEntriesByType('resource').length,
    cards: all('.card').map(e => e.innerText.split('\n')),
    headings: all('h2').map(e => e.innerText),
    findings: all('article h3').map(e => e.innerText),
    commands: all('pre').map(e => e.textContent),
    captions: all('figcaption').map(e => e.innerText),
    dark: all('rect.h4 ~ title').map(e => e.textContent),
    bars: all('.bar .spare').map(e => e.getBoundingClientRect().width),
    spills: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    clipped: all('figure svg text').filter(e => !inside(e.getBoundingClientRect(),
                 e.ownerSVGElement.getBoundingClientRect())).map(e => e.textContent),
  };
})));
</script>
PAGE
    printf '<iframe width=1080 height=800 src="%s"></iframe>\n' "$@" >>inspect.html
    encoded=$(browse --allow-file-access-from-files --dump-dom "file://$PWD/inspect.html" |
        grep -o '<pre id="out">[^<]*' | cut -d'>' -f2)
    output=$(printf '%b' "${encoded//%/\\x}")
}

@test "1, 4 and 200 nodes: the answer and the pictures show, whole, and nothing is fetched" {
    for nodes in 1 4 200; do
        gendoc "$nodes" 8 slow-drive s3 >run.json
        hw report run.json -o "$nodes.html" -o "$nodes.json"
        assert_status 1
    done
    inspect 1.html 4.html 200.html
    assert_jq 'length == 3'
    assert_jq '.[] | .fetched == 0 and (.links | all) and (.tags | index("script") | not)'
    assert_jq '.[] | .spills == false and .clipped == []'
    assert_jq '.[] | [.cards[][0]] == ["PUT ceiling", "GET ceiling", "S3 PUT", "S3 GET", "Verdict"] and .cards[4][1] == "FAIL"'
    assert_jq '.[] | ["Resources", "Findings", "What if", "Inventory", "S3", "Method"] - .headings == []'
    assert_jq '.[] | .findings[0] == "FAIL slow-drive node1 /mnt/drive8"'
    assert_jq '.[] | .dark | length == 2 and all(startswith("node1, /mnt/drive8: "))'
    assert_jq '.[] | .captions | index("Write, by drive") and any(startswith("Write rate of each drive"))'
    assert_jq '.[1:][] | .captions | any(startswith("Rate of each link"))'
    assert_jq ".[1].bars | .[1] / .[0] | near($(jq '.ceiling.put.resources[1].headroom + 1' 4.json); 2)"
}

@test "hostile names are shown as they are, and create no element or attribute" {
    local name="</title></svg></pre>\"'><img src=x onerror=alert(1)><script>1</script><!--&amp;"
    gendoc 4 8 slow-drive slow-nic s3 >run.json
    hw report run.json -o plain.json
    for kind in plain hostile; do
        [[ $kind == hostile ]] && ending=$name || ending=$(tr -c '\n' x <<<"$name")
        jq --arg ending "$ending" 'walk(if type == "string" and
            test("^(node[0-9]|/mnt/|EX|CH|Example|eth0|nvme|xfs|io_uring)") then . + $ending else . end)' \
            run.json >named.json
        hw report named.json -o "$kind.html" -o "$kind.json"
        assert_status 1
    done
    inspect plain.html hostile.html
    assert_jq '.[0].tags == .[1].tags and .[0].attributes == .[1].attributes'
    assert_jq '.[1] | .fetched == 0 and .spills == false'
    assert_equal "$(jq -r '.[1].findings[0]' <<<"$output")" "FAIL slow-drive node1$name /mnt/drive8$name"
    assert_equal "$(jq -r '.[1].commands[0]' <<<"$output")" "$(jq -r '.findings[0].reproduce' hostile.json)"
}

@test "it prints with nothing cut off" {
    command -v pdftotext >/dev/null || unavailable pdftotext
    gendoc 4 8 slow-drive cliff >run.json
    hw report run.json -o run.html
    browse --no-pdf-header-footer --print-to-pdf=run.pdf "file://$PWD/run.html"
    assert_contains "$(pdftotext -l 1 run.pdf -)" "PUT ceiling" FAIL "Write rate of each drive" slow-drive
    assert_contains "$(pdftotext run.pdf - | tr '\n' ' ')" "write fell from" EX0004008 Method
}
