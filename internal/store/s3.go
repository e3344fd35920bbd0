package store

import "github.com/clickmill/clickmill/internal/model"

func openS3(string, Options) (Store, error) {
	return nil, model.Refusef("this build has no S3 store")
}
