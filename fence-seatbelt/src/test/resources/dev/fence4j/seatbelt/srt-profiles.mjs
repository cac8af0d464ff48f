// Prints, as a JSON array, the Seatbelt profile that srt generates for each set of path rules on
// standard input. Nothing is run under them.
//
// usage: node srt-profiles.mjs PACKAGE_FOLDER < rules.json
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const source = join(process.argv[2], 'dist', 'sandbox', 'macos-sandbox-utils.js');
const srt = await import(pathToFileURL(source));

// srt returns a shell line, with the profile as one word in single quotes.
function profileFor(rules) {
  const line = srt.wrapCommandWithSandboxMacOS({
    command: 'true',
    needsNetworkRestriction: true,
    readConfig: { denyOnly: rules.DENY_READ, allowWithinDeny: rules.ALLOW_READ },
    writeConfig: { allowOnly: rules.ALLOW_WRITE, denyWithinAllow: rules.DENY_WRITE },
  });
  const word = /sandbox-exec -p '((?:[^']|'"'"'|'\\'')*)' /.exec(line)[1];
  return word.replaceAll(`'"'"'`, "'").replaceAll("'\\''", "'");
}

process.stdout.write(JSON.stringify(JSON.parse(readFileSync(0, 'utf8')).map(profileFor)));
