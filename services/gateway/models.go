package gateway

import (
	"net/http"

	"github.com/reel/reel/internal/completions"
	"github.com/reel/reel/internal/suggest"
	"github.com/reel/reel/pkg/protocol"
)

func (g *Gateway) listModels(*request, *none) (*protocol.ModelList, error) {
	list := &protocol.ModelList{Object: "list"}
	for _, agent := range g.Agents() {
		list.Data = append(list.Data, protocol.Model{ID: agent.Name, Object: "model", OwnedBy: "reel", Description: agent.Description})
	}
	return list, nil
}

func (g *Gateway) getModel(r *request, _ *none) (*protocol.Model, error) {
	return g.findModel(r, r.PathValue("model"))
}

func (g *Gateway) findModel(r *request, name string) (*protocol.Model, error) {
	list, _ := g.listModels(r, nil)
	var names []string
	for _, model := range list.Data {
		if names = append(names, model.ID); model.ID == name {
			return &model, nil
		}
	}
	return nil, completions.NewError(http.StatusNotFound, "model_not_found", "a model here is an agent, and there is no agent %.100q%s", name, suggest.Hint(name, names))
}
