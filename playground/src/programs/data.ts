// The bytes of the user's data files. They are too large for local storage, so IndexedDB has them.
import { createStore, delMany, get, keys, set } from "idb-keyval";
import type { DataFile } from "../api";
import { toast, UserError } from "../notices";
import { newId } from "../storage";

const MAX_DATA_MB = 64;
/** A younger file may belong to an example of the manual in another tab. */
const UNUSED_KEPT_MS = 24 * 60 * 60 * 1000;

type Bytes = Uint8Array<ArrayBuffer>;

const database = createStore("bagl", "data");
/** The files that the browser would not store, by id. They last as long as the page. */
const refused = new Map<string, Bytes>();

export async function storeData(file: File): Promise<DataFile> {
  const { name, size } = file;
  if (size > MAX_DATA_MB << 20)
    throw new UserError(`${name} is larger than the ${MAX_DATA_MB} MB that the page takes.`);
  const buffer = await file.arrayBuffer().catch(() => {
    throw new UserError(`${name} cannot be read. Is it a folder?`);
  });
  const [id, bytes] = [newId(), new Uint8Array(buffer)];
  try {
    await set(id, bytes, database);
  } catch {
    refused.set(id, bytes);
    toast(`This browser will not store ${name}, so it must be added again after a reload.`);
  }
  return { name, id };
}

export async function loadData({ name, id }: DataFile): Promise<Bytes> {
  const bytes = refused.get(id) ?? (await get<Bytes>(id, database).catch(() => undefined));
  if (!bytes) throw new UserError(`This browser no longer has ${name}. Add the file again.`);
  return bytes;
}

/** Frees the files that no program has as an argument. */
export async function dropUnusedData(used: DataFile[]): Promise<void> {
  const kept = new Set(used.map(({ id }) => id));
  const isUnused = (id: string): boolean =>
    !kept.has(id) && Date.now() - parseInt(id) > UNUSED_KEPT_MS;
  try {
    await delMany((await keys<string>(database)).filter(isUnused), database);
  } catch {
    // A browser that refuses IndexedDB has nothing to free.
  }
}
