package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/firn-sql/firn/connectors/cloud"
	"github.com/firn-sql/firn/connectors/storage"
)

// Glue describes a Glue Data Catalog reached through Glue's own API.
type Glue struct {
	// Integration names the catalog in errors.
	Integration string
	// CatalogID defaults to the caller's account.
	CatalogID string
	Region    string
	Principal cloud.Principal
}

type glue struct {
	client
	base   *url.URL
	id     string
	signer *storage.Fixed
}

// Open returns the catalog. It makes no call.
func (config Glue) Open(network *cloud.Network) (Catalog, error) {
	region := cmp.Or(config.Region, cloud.DefaultRegion)
	base := cloud.ServiceURL("glue", region)
	if cloud.RegionOf(base) != region {
		return nil, fmt.Errorf("'%s' is not an AWS region", region)
	}
	credentials := network.Credentials(config.Principal, region)
	return &glue{
		client: client{network, config.Integration, signer(network, credentials, region, "glue")},
		base:   base,
		id:     config.CatalogID,
		signer: &storage.Fixed{Credentials: credentials, Region: region},
	}, nil
}

type glueInput struct {
	CatalogID    string `json:"CatalogId,omitempty"`
	DatabaseName string `json:",omitempty"`
	Name         string `json:",omitempty"`
	NextToken    string `json:",omitempty"`
}

type glueOutput struct {
	Table        glueTable
	TableList    []glueTable
	DatabaseList []struct{ Name string }
	NextToken    string
}

type glueTable struct {
	Name       string
	Parameters map[string]string
}

func (t glueTable) metadataLocation() string {
	if !strings.EqualFold(t.Parameters["table_type"], "iceberg") {
		return ""
	}
	return t.Parameters["metadata_location"]
}

func (g *glue) call(operation string) call {
	return call{base: g.base, header: http.Header{"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {"AWSGlue." + operation}}}
}

// ask makes a call that changes nothing.
func (g *glue) ask(ctx context.Context, operation string, input glueInput, output any) (err error) {
	input.CatalogID = g.id
	call := g.call(operation)
	if call.body, err = json.Marshal(input); err == nil {
		_, err = g.do(ctx, call, output)
	}
	return err
}

func (g *glue) invoke(ctx context.Context, operation string, input glueInput) (output glueOutput, err error) {
	err = g.ask(ctx, operation, input, &output)
	return output, err
}

func (g *glue) Signer() *storage.Fixed { return g.signer }

func (g *glue) Verify(ctx context.Context) error {
	_, err := g.invoke(ctx, "GetDatabases", glueInput{})
	return g.explain(ctx, "listing Glue databases", err)
}

func (g *glue) Load(ctx context.Context, name Name, _ LoadOptions) (*Table, error) {
	output, err := g.invoke(ctx, "GetTable", glueInput{DatabaseName: name.Namespace.String(), Name: name.Table})
	var refusal *refused
	switch {
	case errors.As(err, &refusal) && refusal.kind == "EntityNotFoundException":
		return nil, g.notFound(name, err)
	case err != nil:
		return nil, g.explain(ctx, fmt.Sprintf("loading Glue table '%s'", name), err)
	case output.Table.metadataLocation() == "":
		return nil, g.notFound(name, errors.New("the Glue table is not an Iceberg table"))
	}
	return &Table{MetadataLocation: output.Table.metadataLocation()}, nil
}

func (g *glue) Namespaces(ctx context.Context, parent Namespace) (found []Namespace, err error) {
	if len(parent) > 0 {
		return nil, nil
	}
	err = pages(func(token string) (string, error) {
		output, err := g.invoke(ctx, "GetDatabases", glueInput{NextToken: token})
		for _, database := range output.DatabaseList {
			found = append(found, Namespace{database.Name})
		}
		return output.NextToken, err
	})
	return found, g.explain(ctx, "listing Glue databases", err)
}

func (g *glue) Tables(ctx context.Context, namespace Namespace) (found []string, err error) {
	err = pages(func(token string) (string, error) {
		output, err := g.invoke(ctx, "GetTables", glueInput{DatabaseName: namespace.String(), NextToken: token})
		for _, table := range output.TableList {
			if table.metadataLocation() != "" {
				found = append(found, table.Name)
			}
		}
		return output.NextToken, err
	})
	return found, g.explain(ctx, fmt.Sprintf("listing the tables of Glue database '%s'", namespace), err)
}
