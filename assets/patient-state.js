// The patient page's one state. Every change raises its revision and sends it whole, and only the
// response to the newest request is kept. dashboard/pages/patient/state.py defines its fields.
{
  const { h } = ime;
  const RETRY_MS = 1500;
  const POLL_MS = 400;
  const TIMEOUT_MS = 60000;
  const STORAGE_PREFIX = "ime-patient:";
  const PAGE_LOAD_ID = ime.createRandomId();

  // Patient values stay in memory and on the server. The tab's storage has only their random ids.
  const statesBySource = new Map();
  ime.patientStorage = {
    get: (key) => JSON.parse(sessionStorage.getItem(STORAGE_PREFIX + key)),
    set: (key, value) => sessionStorage.setItem(STORAGE_PREFIX + key, JSON.stringify(value)),
    clear: () => Object.keys(sessionStorage).forEach((key) => key.startsWith(STORAGE_PREFIX) && sessionStorage.removeItem(key)),
  };

  // `form` is what the controls show; it is null until a state from an earlier visit is resolved.
  function createFirstRequest(source, initialResult) {
    const state = statesBySource.get(source.key);
    const restoreFrom = ime.patientStorage.get(source.key)?.pageLoadId;
    if (state) return { state, form: null };
    if (restoreFrom) return { state: initialResult.state, form: null, restoreFrom };
    return { state: initialResult.state, form: initialResult.form, isAnswered: true };
  }

  // Resolves to {result} or to {error, status}.
  async function fetchResult(url, source, request, signal) {
    const body = { source, state: request.state, page_load_id: PAGE_LOAD_ID, restore_from: request.restoreFrom, retry: !request.isPoll };
    let response;
    try {
      response = await ime.post(url, body, AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]));
      if (response.ok) return { result: await response.json() };
    } catch {
      response = null;
    }
    return { error: await ime.failure(response), status: response?.status };
  }

  // Returns the last response, with the request that it answers, and the failure of a later request.
  function useResponse(url, source, request, setRequest, initialResult) {
    const [response, setResponse] = React.useState(request.isAnswered ? { request, result: initialResult } : null);
    const [failure, setFailure] = React.useState(null);
    const previous = React.useRef();

    React.useEffect(() => {
      let isNewest = true;
      let timer;
      const repeatAfter = (ms) => {
        timer = setTimeout(() => setRequest((current) => (current === request ? { ...request, isAnswered: false, isPoll: true } : current)), ms);
      };
      async function send() {
        previous.current?.abort(); // not on unmounting, since the request also saves the draft
        previous.current = new AbortController();
        const { result, error, status } = await fetchResult(url, source, request, previous.current.signal);
        if (!isNewest) return;
        const isTransient = Boolean(error) && status !== 400 && status !== 500;
        setFailure(error ? { error, isTransient } : null);
        ime.banner("patient", isTransient && `${error} Trying again…`, status === 401 || status === 403);
        if (isTransient) repeatAfter(RETRY_MS);
        if (error) return;
        const answered = request.form ? request : { state: result.state, form: result.form, isAnswered: true };
        setResponse({ request: answered, result });
        if (answered !== request) setRequest(answered);
        else if (result.is_waiting) repeatAfter(POLL_MS);
      }
      if (!request.isAnswered) send();
      else if (response.result.is_waiting) repeatAfter(POLL_MS);
      return () => {
        isNewest = false;
        clearTimeout(timer);
      };
    }, [request]);
    React.useEffect(() => () => ime.banner("patient", null), []);

    return { response, failure };
  }

  let context;
  const getContext = () => (context ??= React.createContext());
  ime.usePatientState = () => React.useContext(getContext());

  ime.PatientStateProvider = function PatientStateProvider({ source, initialResult, urls, children }) {
    const [request, setRequest] = React.useState(() => createFirstRequest(source, initialResult));
    const { response, failure } = useResponse(urls.result, source, request, setRequest, initialResult);
    const { state, form } = request;
    const result = response?.result;

    React.useLayoutEffect(() => {
      if (!state.revision) return;
      statesBySource.set(source.key, state);
      ime.patientStorage.set(source.key, { pageLoadId: PAGE_LOAD_ID, isEdited: state.edits.length > 0 || state.id !== null });
    }, [state]);

    // `getChanges` maps the current state and form to {state, form}, the changes to each.
    function update(getChanges) {
      setRequest((current) => {
        const changes = getChanges(current);
        const revision = current.state.revision + 1;
        return { state: { ...current.state, ...changes.state, revision }, form: { ...current.form, ...changes.form } };
      });
    }

    const actions = {
      setOptions: (options) => update(() => ({ state: options })),
      setId: (id) => update(() => ({ state: { id }, form: { id } })),
      setText: (field, text) =>
        update(({ state, form }) => {
          const { model, version } = source;
          const others = state.edits.filter((edit) => edit.model !== model || edit.field !== field);
          return { state: { edits: [...others, { model, version, field, text }] }, form: { texts: { ...form.texts, [field]: text } } };
        }),
      restoreRecord: () =>
        update(({ state }) => {
          const edits = state.baseline?.edits ?? [];
          // An id that was given later, to a record without one, is no change.
          if (!result.record_has_unique_id) return { state: { edits }, form: { texts: result.record.texts } };
          return { state: { edits, id: state.baseline?.id ?? null }, form: result.record };
        }),
      repeatRequest: () => setRequest((current) => ({ ...current, isAnswered: false, isPoll: false })),
    };

    // An answer makes the form the record, from which any later change is a what-if.
    const isAnswering = ime.useOutbox(urls.answers, result?.case, Infinity).pending.length > 0;
    React.useLayoutEffect(() => {
      const isRecord = result?.record && result.record.id === result.form.id;
      if (!isAnswering || result.is_what_if || isRecord) return;
      const { edits, id } = response.request.state;
      update(() => ({ state: { baseline: { edits, id } } }));
    }, [isAnswering]);

    const answered = response?.request;
    const isCurrent = {
      text: (field) => answered?.form.texts[field] === form?.texts[field],
      values: Boolean(answered) && Object.keys(form.texts).every((field) => answered.form.texts[field] === form.texts[field]),
      id: answered?.form.id === form?.id,
      option: (name) => answered?.state[name] === state[name],
    };
    return h(getContext(), { value: { source, urls, state, form, result, failure, isCurrent, ...actions } }, children);
  };
}
