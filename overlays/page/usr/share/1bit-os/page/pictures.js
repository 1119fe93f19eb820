// Pictures for a model that sees.
import { Refusal } from "./api.js";
import { h } from "./dom.js";

const LONGEST_SIDE = 1536;

/** A JPEG as a data: address. The engine reads few formats, and a phone's photo is far larger than a model can use. */
export async function readPicture(file) {
  const picture = await createImageBitmap(file).catch(() => {
    throw new Refusal(`this browser cannot read ${file.name} as a picture`, "save it as JPEG or PNG");
  });
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = h("canvas", { width: Math.ceil(picture.width * scale), height: Math.ceil(picture.height * scale) });
  const pen = canvas.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/jpeg", 0.9);
}

export const thumbnail = (src) => h("img", { src, alt: "An attached picture", className: "thumbnail" });
