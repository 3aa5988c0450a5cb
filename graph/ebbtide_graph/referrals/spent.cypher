MATCH (store:Store {id: 'ebbtide'})
RETURN CASE WHEN store.llm_day IN [$day, $day + 1] THEN store.llm_requests ELSE 0 END AS spent
