package wire

import (
	"net/http"

	"github.com/gorilla/mux"

	"github.com/firn-sql/firn/pkg/internal/result"
	"github.com/firn-sql/firn/sql/sqlerr"
)

// The codes of a reply that has no outcome yet.
const (
	codeInProgress      = "333333"
	codeInProgressAsync = "333334"
)

func (s *Server) query(c *client, r *http.Request) (*envelope, error) {
	var body struct {
		SQL          string             `json:"sqlText"`
		Async        bool               `json:"asyncExec"`
		DescribeOnly bool               `json:"describeOnly"`
		Internal     bool               `json:"isInternal"`
		Parameters   sentParameters     `json:"parameters"`
		Bindings     map[string]binding `json:"bindings"`
		BindStage    string             `json:"bindStage"`
	}
	if err := readJSON(r, &body); err != nil {
		return nil, err
	}
	q, err := c.requests.once(r.URL.Query().Get("requestId"),
		func(id string) (*result.Query, error) { return s.config.Results.Find(id, c.session.User()) },
		func() (*result.Query, error) {
			return s.start(c, submission{body.SQL, body.Bindings, body.BindStage, body.Parameters.normal(), body.DescribeOnly, body.Internal && c.isOwn()})
		})
	switch {
	case err != nil:
		return nil, err
	case body.Async && !body.DescribeOnly:
		return inProgress(q, codeInProgressAsync), nil
	}
	binds := len(body.Bindings)
	if body.DescribeOnly {
		binds = countBinds(body.SQL)
	}
	return s.outcome(c, r, q, binds), nil
}

func (s *Server) queryResult(c *client, r *http.Request) (*envelope, error) {
	q, err := s.named(c, r)
	if err != nil {
		return nil, err
	}
	return s.outcome(c, r, q, 0), nil
}

// named returns the query whose id is in the request's path.
func (s *Server) named(c *client, r *http.Request) (*result.Query, error) {
	return s.config.Results.Find(mux.Vars(r)["id"], c.session.User())
}

// outcome answers with the query's result or error, or tells the client to poll.
func (s *Server) outcome(c *client, r *http.Request, q *result.Query, binds int) *envelope {
	if !s.hold(r.Context(), q) {
		return inProgress(q, codeInProgress)
	}
	res, err := q.Read(r.Context(), c.access)
	if err != nil {
		return failed(err, q.ID)
	}
	data, err := s.resultData(c, r, q, res, binds)
	if err != nil {
		return failed(err, q.ID)
	}
	return succeeded(data)
}

const inProgressMessage = "Asynchronous execution in progress. Use provided query id to perform query monitoring and management."

func inProgress(q *result.Query, code string) *envelope {
	return &envelope{Success: true, Code: &code, Message: new(inProgressMessage), Data: object{
		"queryId": q.ID, "getResultUrl": "/queries/" + q.ID + "/result", "queryAbortsAfterSecs": 300,
	}}
}

func (s *Server) queryStatus(c *client, r *http.Request) (*envelope, error) {
	q, err := s.named(c, r)
	if err != nil {
		// An empty list would mean "not yet", and drivers would wait for minutes.
		status := object{"id": mux.Vars(r)["id"]}
		describeFailure(status, err)
		return succeeded(object{"queries": []object{status}}), nil
	}
	status := object{
		"id": q.ID, "status": "RUNNING", "sessionId": q.Session, "sqlText": q.Text(),
		"startTime": q.Started.UnixMilli(), "endTime": 0,
	}
	if ended := q.Ended(); !ended.IsZero() {
		status["status"], status["endTime"], status["totalDuration"] = "SUCCESS", ended.UnixMilli(), ended.Sub(q.Started).Milliseconds()
		if res, err := q.Wait(r.Context()); err != nil {
			describeFailure(status, err)
		} else {
			status["stats"] = object{"producedRows": res.Len()}
		}
	}
	return succeeded(object{"queries": []object{status}}), nil
}

func describeFailure(status object, err error) {
	e := sqlerr.From(err)
	status["status"], status["errorCode"], status["errorMessage"] = "FAILED_WITH_ERROR", e.Code.String(), e.Error()
}

func (s *Server) abortRequest(c *client, r *http.Request) (*envelope, error) {
	var body struct {
		RequestID string `json:"requestId"`
	}
	if err := readJSON(r, &body); err != nil {
		return nil, err
	}
	q, err := s.config.Results.Find(c.requests.find(body.RequestID), c.session.User())
	if err != nil {
		return nil, errNotRunning()
	}
	return abort(q)
}

func (s *Server) abortQuery(c *client, r *http.Request) (*envelope, error) {
	q, err := s.named(c, r)
	if err != nil {
		return nil, err
	}
	return abort(q)
}

func abort(q *result.Query) (*envelope, error) {
	if !q.Cancel() {
		return nil, errNotRunning()
	}
	return succeeded(nil), nil
}

func errNotRunning() error {
	return sqlerr.QueryNotRunning.New("Identified SQL statement is not currently executing.")
}
