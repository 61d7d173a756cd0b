// Checks each manifest against Kubernetes' own schema for its kind.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { URL } from "node:url";
import { parseAllDocuments } from "yaml";

function read(name) {
  const text = readFileSync(new URL(`../../kubernetes/${name}`, import.meta.url), "utf8");
  return parseAllDocuments(text).map((document) => {
    assert.deepEqual(document.errors, []);
    return document.toJS();
  });
}

// A copy of `value` whose fields leave `unread` when they are read.
function watch(value, path, unread) {
  if (value === null || typeof value !== "object") return value;
  const copy = Array.isArray(value) ? [] : {};
  for (const [key, item] of Object.entries(value)) {
    const place = `${path}/${key}`;
    const watched = watch(item, place, unread);
    const get = () => {
      unread.delete(place);
      return watched;
    };
    unread.add(place);
    Object.defineProperty(copy, key, { enumerable: true, get });
  }
  return copy;
}

// The schemas allow any extra field. But the validator reads every field that it knows, so one that
// it never reads is misspelt or misplaced.
async function validate({ apiVersion, kind, ...fields }) {
  const models = await import(`kubernetes-models/${apiVersion}/${kind}`);
  const unread = new Set();
  const model = new models[kind]();
  Object.defineProperties(model, Object.getOwnPropertyDescriptors(watch(fields, "", unread)));
  model.validate();
  assert.deepEqual([...unread], []);
}

const [kustomization] = read("kustomization.yaml");
for (const manifest of kustomization.resources.flatMap(read))
  test(`${manifest.kind} is valid`, () => validate(manifest));

test("a wrong type is caught", () => {
  const [deployment] = read("deployment.yaml");
  deployment.spec.template.spec.containers[0].env[0].value = 2;
  return assert.rejects(validate(deployment), /value must be string/);
});

test("a misspelt field is caught", () => {
  const [deployment] = read("deployment.yaml");
  deployment.spec.template.spec.securityContext.runAsNonroot = true;
  return assert.rejects(validate(deployment), /runAsNonroot/);
});
