#!/bin/sh
# Copies the versions that package.json pins into static/vendor. Run it with `npm run vendor`.
set -eu
to=app/dashboard/static/vendor
# A bare import would need an import map, which is an inline script.
copy() { sed -e 's|from"preact"|from"./preact.js"|' -e '/^\/\/# sourceMappingURL/d' "node_modules/$1" >"$to/$2"; }
copy preact/dist/preact.mjs preact.js
copy preact/hooks/dist/hooks.mjs hooks.js
copy htm/dist/htm.mjs htm.js
cp node_modules/preact/LICENSE "$to/preact.LICENSE"
cp node_modules/htm/LICENSE "$to/htm.LICENSE"
