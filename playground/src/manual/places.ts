// Remembers how far the reader had scrolled in each entry of the tab's history.
//
// The browser cannot do this itself, since it scrolls before the page has shown the view that the
// entry names.
import { newId, tabStore } from "../storage";

function placeKey(): string | undefined {
  return (history.state as { place?: string } | null)?.place;
}

export class Places {
  /** Of the entry whose view is on show. */
  private key?: string;

  constructor() {
    history.scrollRestoration = "manual";
    const record = (): void => {
      if (this.key && this.key === placeKey()) tabStore.write(this.key, String(scrollY));
    };
    addEventListener("scroll", record);
    // A click on a link can come before the event of the last scrolling.
    addEventListener("click", record, { capture: true });
  }

  /** Scrolls to where the reader left the present entry. If it is a new one, scrolls to `target`. */
  arrive(target: Element | null): void {
    this.key = placeKey() ?? `place.${newId()}`;
    history.replaceState({ place: this.key }, "");
    const place = tabStore.read(this.key);
    if (place === undefined && target) target.scrollIntoView();
    else scrollTo(0, Number(place ?? 0));
  }
}
