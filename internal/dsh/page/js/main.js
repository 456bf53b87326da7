// What the worker may call. The other files share one closure with this one, so the page sees no other name.

Object.defineProperty(window, '__dshTestkit', {
  value: {
    awaitBoot,
    awaitExpectations,
    finishFirstRunStep,
    leavePanes,
    nextFrame,
    openNewSession,
    openNextPane,
    openUsedSession,
    reopenPane,
    runSmoke,
    watchExpectations,
    /** @param {string} subject */
    observe: (subject) => ({
      ...clientFacts(),
      slots: slotFacts(subject),
      sightings,
      mounted: isMounted(),
      screenText: isMounted() ? '' : bootScreenText() || (document.body?.innerText ?? ''),
    }),
  },
})
