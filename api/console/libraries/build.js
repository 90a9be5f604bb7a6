// Bundles the libraries into ../assets/libraries, with the licence of each package that they need.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const outdir = '../assets/libraries';

await build({
  entryPoints: ['codemirror.js', 'dagre.js'], outdir, bundle: true, minify: true, format: 'esm', target: 'es2022', legalComments: 'none',
  banner: { js: '// @ts-nocheck\n// Built by api/console/libraries/build.js. Do not edit. The licences are in LICENSES.txt.' },
});

/** @type {{packages: Record<string, {version: string, dev?: boolean}>}} */
const lock = JSON.parse(readFileSync('package-lock.json', 'utf8'));
const licences = Object.entries(lock.packages).filter(([folder, { dev }]) => folder && !dev).map(([folder, { version }]) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace('node_modules/', '')} ${version}\n\n${readFileSync(`${folder}/${file}`, 'utf8').trim()}\n`;
});
writeFileSync(`${outdir}/LICENSES.txt`, licences.join(`\n${'-'.repeat(80)}\n\n`));
