// Package openapi builds an OpenAPI 3.1 document from Go types. It has only the parts of the format that reel uses.
package openapi

import (
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is a JSON Schema.
type Schema = jsonschema.Schema

// Document describes an HTTP API whose calls all need a bearer token.
type Document struct {
	OpenAPI string `json:"openapi"`
	Info    Info   `json:"info"`
	// Paths holds each path's operations, by method in lower case.
	Paths      map[string]map[string]*Operation `json:"paths"`
	Components Components                       `json:"components"`
}

// Info names the API.
type Info struct {
	Title       string `json:"title"`
	Description string `json:"description"`
	Version     string `json:"version"`
}

// Components holds what operations refer to.
type Components struct {
	Schemas         map[string]*Schema        `json:"schemas"`
	SecuritySchemes map[string]SecurityScheme `json:"securitySchemes"`
}

// SecurityScheme is a way to sign in.
type SecurityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme"`
}

// Operation is one call.
type Operation struct {
	ID      string `json:"operationId"`
	Summary string `json:"summary"`
	// Security lists alternatives, each a scheme with the roles that it needs.
	Security   []map[string][]string `json:"security"`
	Parameters []Parameter           `json:"parameters,omitempty"`
	Body       *Body                 `json:"requestBody,omitzero"`
	// Responses is by status, or "default".
	Responses map[string]Body `json:"responses"`
}

// Parameter is a part of the path, the query or the headers.
type Parameter struct {
	Name        string  `json:"name"`
	In          string  `json:"in"`
	Description string  `json:"description"`
	Required    bool    `json:"required,omitzero"`
	Schema      *Schema `json:"schema"`
}

// Body is the body of a request or response.
type Body struct {
	Description string `json:"description,omitzero"`
	Required    bool   `json:"required,omitzero"`
	// Content is by media type.
	Content map[string]Media `json:"content"`
}

// Media is one form of a body.
type Media struct {
	Schema *Schema `json:"schema"`
	// Item describes each line or event of a stream. OpenAPI 3.2 calls it itemSchema.
	Item *Schema `json:"x-itemSchema,omitzero"`
}

const bearer = "bearer"

// New returns a document with no operations, whose schemas are those that types will have described.
func New(info Info, types *Types) *Document {
	return &Document{OpenAPI: "3.1.0", Info: info, Paths: map[string]map[string]*Operation{}, Components: Components{
		Schemas: types.schemas, SecuritySchemes: map[string]SecurityScheme{bearer: {Type: "http", Scheme: bearer}},
	}}
}

// Add adds an operation at a pattern such as "GET /things/{id}", for tokens with one of the roles.
func (d *Document) Add(pattern string, roles []string, operation *Operation) {
	method, path, _ := strings.Cut(pattern, " ")
	for _, role := range roles {
		operation.Security = append(operation.Security, map[string][]string{bearer: {role}})
	}
	if d.Paths[path] == nil {
		d.Paths[path] = map[string]*Operation{}
	}
	d.Paths[path][strings.ToLower(method)] = operation
}
