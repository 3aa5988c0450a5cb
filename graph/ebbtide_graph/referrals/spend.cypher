// A replica whose clock is just behind midnight spends from the new day, and resets nothing.
MATCH (store:Store {id: 'ebbtide'})
SET store.lock = true
REMOVE store.lock
WITH store, coalesce(store.llm_day IN [$day, $day + 1], false) AS is_counting
LET spent = CASE WHEN is_counting THEN store.llm_requests ELSE 0 END
FILTER spent < $budget
SET store.llm_day = CASE WHEN is_counting THEN store.llm_day ELSE $day END,
    store.llm_requests = spent + 1
RETURN store.llm_requests AS spent
